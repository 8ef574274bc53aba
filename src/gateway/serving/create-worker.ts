import { performance } from 'node:perf_hooks';
import type { MainCalls, WorkerCalls, WorkerSettings } from '../protocol.js';
import { Listeners } from './listeners.js';
import { Router } from './router.js';

/** The part of the gateway that meets visitors. `configure` comes before every other call. */
export function createWorker(main: MainCalls): WorkerCalls {
  let settings: WorkerSettings;
  let router: Router;
  let listeners: Listeners;
  let lastLook = performance.eventLoopUtilization();

  return {
    async configure(given) {
      settings = given;
      router = new Router(settings, main);
      listeners = new Listeners(settings, main, router);
    },
    hold: (projectIds) => router.hold(projectIds),
    apply(changes) {
      for (const change of changes) router.apply(change);
      return router.apps.draining();
    },
    listen: (shared) => listeners.listen(shared),
    forgetCertificates: () => listeners.forgetCertificates(),
    shed: (share) => listeners.shed(share),
    report() {
      const { utilization: busy } = performance.eventLoopUtilization(lastLook);
      lastLook = performance.eventLoopUtilization();
      const answers = listeners.recorder.collect();
      const { table, apps, sites } = router;
      const { connections } = listeners;
      return { routes: table.size, connections, held: apps.held, cacheBytes: sites.cacheBytes, ...answers, busy };
    },
    retire: () => listeners.close(),
    async stop() {
      const closed = listeners.close(AbortSignal.timeout(Math.ceil(settings.drainSeconds * 1000)));
      router.apps.endStreams();
      await closed;
      router.apps.close();
    },
  };
}
