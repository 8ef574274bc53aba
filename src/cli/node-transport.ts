import type { Transport } from '../client/transport.js';

/** Node's own HTTP client. Loading the global `fetch` takes longer than the rest of a small publish. */
export const nodeTransport: Transport = async ({ url, method, headers, body, signal }) => {
  // An `import` of node:http reads every export, and in later Node versions one of them loads `fetch`.
  const { request } = process.getBuiltinModule(/^https:/i.test(url) ? 'node:https' : 'node:http');
  const whole = typeof body === 'object' && 'arrayBuffer' in body ? new Uint8Array(await body.arrayBuffer()) : body;
  return new Promise((resolve, reject) => {
    const sending = request(url, { method, headers, signal }, (response) =>
      resolve({
        status: response.statusCode ?? 0,
        header: (name) => response.headers[name]?.toString(),
        body: response,
      }),
    );
    sending.on('error', reject).end(whole);
  });
};
