import { setTimeout as delay } from 'node:timers/promises';
import type { Hosting } from './hosting.js';

const LOOK_MS = 2000;
const SWEEP_MS = 3600_000;

/** Keeps the apps' PostgreSQL cluster up and open to them while any that has a database runs, and stops it when no project has one. */
export function tendCluster({ database: { db }, databases, logger }: Hosting) {
  const stopping = new AbortController();
  let nextSweep = 0;
  let hadAny = false;

  async function look(): Promise<void> {
    const rows = db.selectFrom('app_databases as d').select('d.project_id').limit(1);
    const hasAny = (await rows.executeTakeFirst()) !== undefined;
    if (hadAny && !hasAny) await databases.close();
    hadAny = hasAny;
    const running = rows.innerJoin('instances as i', 'i.project_id', 'd.project_id').where('i.state', '=', 'ready');
    if (!hasAny || !(await running.executeTakeFirst())) return;
    await databases.openToApps();
    if (performance.now() < nextSweep) return;
    nextSweep = performance.now() + SWEEP_MS;
    await databases.sweep();
  }

  const looping = (async () => {
    do await look().catch((error) => logger.warn({ err: error }, "The apps' PostgreSQL cluster could not be reached"));
    while (await delay(LOOK_MS, true, { signal: stopping.signal }).catch(() => false));
  })();
  return {
    stop(): Promise<void> {
      stopping.abort();
      return looping;
    },
  };
}
