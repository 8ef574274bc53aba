import type { serverOperations } from '../../contract/operations/server.js';
import type { Metrics } from '../../metrics/metrics.js';
import type { MonitoringDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

export function serverHandlers(deps: MonitoringDeps): Handlers<typeof serverOperations> {
  // A server that nobody scrapes does not load the library.
  let loading: Promise<Metrics> | undefined;

  return {
    'server.health': async () => ({ ok: true }),

    'server.openapi': async ({ server }) => ({ ...server.swagger() }),

    async 'server.metrics'(_request, { reply }) {
      loading ??= import('../../metrics/metrics.js').then(({ createMetrics }) => createMetrics(deps));
      const metrics = await loading;
      reply.type(metrics.contentType);
      return metrics.scrape();
    },
  };
}
