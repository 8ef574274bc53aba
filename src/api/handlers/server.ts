import type { serverOperations } from '../../contract/operations/server.js';
import { ShiponceError } from '../../errors/error.js';
import type { Metrics } from '../../metrics/metrics.js';
import type { MonitoringDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export function serverHandlers(deps: MonitoringDeps): Handlers<typeof serverOperations> {
  // A server that nobody scrapes does not load the library.
  let loading: Promise<Metrics> | undefined;

  return {
    async 'server.health'() {
      if (deps.gateway?.isHealthy() !== false) return { ok: true };
      throw new ShiponceError(
        'unavailable',
        "This process's gateway is cut off from the database, and may serve old routes. Check its connection to the database.",
      );
    },

    'server.openapi': async ({ server }) => ({ ...server.swagger() }),

    async 'server.metrics'(_request, { reply }) {
      loading ??= import('../../metrics/metrics.js').then(({ createMetrics }) => createMetrics(deps));
      const metrics = await loading;
      reply.type(metrics.contentType);
      return metrics.scrape();
    },
  };
}
