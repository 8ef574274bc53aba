import type { Metrics, MetricsDeps } from '../../metrics/metrics.js';
import type { App } from '../app.js';

export function metricsRoutes(app: App, deps: MetricsDeps): void {
  // A server that nobody scrapes does not load the library.
  let loading: Promise<Metrics> | undefined;

  app.get('/metrics', { config: { access: 'admin' }, schema: { summary: 'Prometheus metrics' } }, async (_, reply) => {
    loading ??= import('../../metrics/metrics.js').then(({ createMetrics }) => createMetrics(deps));
    const metrics = await loading;
    const text = await metrics.scrape();
    return reply.type(metrics.contentType).send(text);
  });
}
