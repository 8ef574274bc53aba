import { routeVersion } from '../routing/changes.js';
import { dueHosts, forgetUnused } from './due.js';
import { takeOrder, usesAcme } from './orders.js';
import { type OrderDeps, runOrder } from './run-order.js';

const PARALLEL_ORDERS = 8;
const TICK_MS = 500;

/** Orders a certificate for each served host that lacks one, and again when a third of its life is left. */
export function startRenewal(deps: OrderDeps): { stop(): Promise<void> } {
  const { database, config, logger } = deps;
  if (!usesAcme(config)) return { async stop() {} };

  const stopping = new AbortController();
  const running = new Set<Promise<void>>();
  const lookEveryMs = Math.min(30, config.acmeRetrySeconds, config.heartbeatSeconds) * 1000;
  let looked = { version: -1, at: 0 };

  // Finding what is due reads every project, so it waits for a changed route or for its turn.
  async function look() {
    const free = PARALLEL_ORDERS - running.size;
    const version = await routeVersion(database);
    if (free === 0 || (version === looked.version && performance.now() - looked.at < lookEveryMs)) return;
    const hosts = await dueHosts(database, config, free);
    if (hosts.length < free) looked = { version, at: performance.now() };
    for (const due of hosts) {
      const { host } = due;
      const order = await takeOrder(database, host, config.leaseSeconds * 1000);
      if (!order) continue;
      const work = runOrder(deps, due, order, stopping.signal)
        .catch((err) => logger.warn({ err, host }, 'Could not record the end of a certificate order'))
        .finally(() => running.delete(work));
      running.add(work);
    }
    await forgetUnused(database);
  }

  let looking: Promise<void> | undefined;
  const timer = setInterval(() => {
    looking ??= look()
      .catch((err) => logger.warn({ err }, 'Could not look for certificates that are due'))
      .finally(() => {
        looking = undefined;
      });
  }, TICK_MS);

  return {
    async stop() {
      clearInterval(timer);
      await looking;
      stopping.abort();
      await Promise.all(running);
    },
  };
}
