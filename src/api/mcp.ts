import { Readable } from 'node:stream';
import type { Transport } from '../clients/sdk/transport.js';
import { INLINE_BODY_LIMIT } from '../contract/operations/publishing.js';
import type { App } from './app.js';
import { whileOpen } from './streaming.js';

/** The agent's tools over streamable HTTP. Each calls this API as the caller, so scope and limits hold as anywhere. */
export function mcpRoutes(app: App): void {
  app.route({
    method: ['POST', 'GET', 'DELETE'],
    url: '/mcp',
    bodyLimit: INLINE_BODY_LIMIT,
    config: { access: 'project' },
    schema: { hide: true },
    async handler(request, reply) {
      const [{ answerOverHttp }, { createClient }] = await Promise.all([
        import('../clients/mcp/http.js'),
        import('../clients/sdk/client.js'),
      ]);
      const transport = inProcess(app, { authorization: request.headers.authorization, address: request.ip });
      const client = createClient({ url: 'http://shiponce', token: '', via: 'agent', transport });
      for (const [name, value] of Object.entries(reply.getHeaders())) if (value) reply.raw.setHeader(name, value);
      reply.hijack();
      const deps = { connect: async () => client, ending: whileOpen(reply) };
      await answerOverHttp(deps, request.raw, reply.raw, request.body);
    },
  });
}

/** Calls the API without a socket, which would hide the caller's address. */
function inProcess(app: App, caller: { authorization: string | undefined; address: string }): Transport {
  return ({ method, url, headers, body, signal }) =>
    new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason), { once: true });
      app
        .inject({
          method: method as 'GET' | 'POST',
          url,
          headers: { ...headers, authorization: caller.authorization },
          payload: body as string | undefined,
          remoteAddress: caller.address,
        })
        .then(({ statusCode, headers, rawPayload }) => {
          resolve({
            status: statusCode,
            header: (name) => headers[name]?.toString(),
            body: Readable.from([rawPayload]),
          });
        }, reject);
    });
}
