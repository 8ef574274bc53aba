import { setMaxListeners } from 'node:events';
import swagger from '@fastify/swagger';
import Fastify, { type FastifyBaseLogger, LogController } from 'fastify';
import {
  jsonSchemaTransform,
  serializerCompiler,
  validatorCompiler,
  type ZodTypeProvider,
} from 'fastify-type-provider-zod';
import type { Config } from '../config/config.js';
import { packageVersion } from '../config/version.js';
import { ShiponceError } from '../errors/error.js';
import { Incoming } from '../gateway/serving/http1.js';
import type { App } from './app.js';
import { sendProblem } from './problems.js';

/** An HTTP server with the API's conventions and no routes yet. */
export async function createApp({ config, logger }: { config: Config; logger: FastifyBaseLogger }): Promise<App> {
  const app = Fastify({
    http: { IncomingMessage: Incoming },
    loggerInstance: logger,
    logController: new LogController({ disableRequestLogging: true }),
    trustProxy: ['loopback', ...config.trustedProxies],
    // Room for a preview's name in which every character is percent-encoded from four bytes.
    routerOptions: { maxParamLength: 1500 },
    // Requests that arrive during a stop are still answered, so the client never gets a bare 503.
    return503OnClosing: false,
    frameworkErrors: sendProblem,
  }).withTypeProvider<ZodTypeProvider>();

  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  app.decorate('closing', stopping.signal);
  app.addHook('preClose', async () => stopping.abort());

  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler((request) => {
    throw new ShiponceError(
      'not_found',
      `There is no route for ${request.method} at this path. /v1/openapi.json lists them.`,
    );
  });
  app.addHook('onRequest', (_request, reply, done) => {
    reply.header('x-content-type-options', 'nosniff');
    done();
  });

  // Clients often send this type on a POST with no body. JSON.parse makes `__proto__` an ordinary key.
  const parseJson = app.getDefaultJsonParser('ignore', 'ignore');
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'string' }, (request, body: string, done) =>
    body === '' ? done(null, undefined) : parseJson(request, body, done),
  );

  await app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Shiponce', version: packageVersion() },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
  });
  return app;
}
