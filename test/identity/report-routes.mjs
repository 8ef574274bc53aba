// Preloaded into a server, this prints each route as it is added, whether or not OpenAPI shows it.
import { subscribe } from 'node:diagnostics_channel';

subscribe('fastify.initialization', ({ fastify }) => {
  fastify.addHook('onRoute', ({ method, url }) => {
    for (const each of [method].flat()) console.log(`route ${each} ${url}`);
  });
});
