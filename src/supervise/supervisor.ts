import { Signals } from '../database/signals.js';
import type { InstanceRow } from '../database/tables/routing.js';
import { readDeployed } from './deployed.js';
import { dueToExamine, dueToRenew, dueToStart, dueToStop } from './due.js';
import { examine } from './examine.js';
import type { Hosting } from './hosting.js';
import { readOutput, stopped, transition } from './instances.js';
import { reconcile } from './reconcile.js';
import { restart } from './restart.js';
import type { Retirement } from './retirement.js';

const AT_ONCE = 16;
const RECONCILE_MS = 5000;
const SOON_MS = 500;

/** Keeps live apps running: restarts them, puts them to sleep, wakes them, and retires what is left over. */
export function startSupervisor(hosting: Hosting, retirement: Retirement) {
  const { database, publishing, runtime, logger } = hosting;
  const stopping = new AbortController();
  const { signal } = stopping;
  const warn = (error: unknown) => logger.warn({ err: error }, 'Instances could not be supervised just now');
  // Listing a runtime is costly, so only what this process sees or does sets it off.
  const local = new Signals();
  const reconcileNow = () => local.emit('instances');
  const starting = new Map<string, Promise<void>>();
  const examining = new Map<string, Promise<void>>();

  /** Begins the work for those of the rows that do not have it under way. */
  function begin(underWay: typeof starting, rows: InstanceRow[], work: (row: InstanceRow) => Promise<void>): void {
    for (const row of rows) {
      if (underWay.has(row.id) || underWay.size >= AT_ONCE || signal.aborted) continue;
      const done = work(row)
        .catch(warn)
        .finally(() => {
          underWay.delete(row.id);
          reconcileNow();
        });
      underWay.set(row.id, done);
    }
  }

  async function startAndStop(): Promise<void> {
    for (const row of await dueToRenew(hosting)) await transition(database, row, stopped('paused'));
    begin(starting, await dueToStart(hosting), (row) => restart(hosting, retirement, row, signal));
    begin(examining, await dueToExamine(hosting), (row) => examine(hosting, row, signal));
    for (const row of await dueToStop(hosting)) {
      const live = await readDeployed(database, publishing.keyring, row.deployment_id);
      const last_output =
        row.name && live ? await readOutput(runtime.running, row.name, live.env).catch(() => null) : null;
      await transition(database, row, { ...stopped(row.suspended_at ? 'paused' : 'asleep'), failures: 0, last_output });
      reconcileNow();
    }
  }

  async function scheduling(): Promise<void> {
    for await (const _ of database.signals.watch('instances', { signal, pollMs: SOON_MS }))
      await startAndStop().catch(warn);
  }

  async function reconciling(): Promise<void> {
    for await (const _ of local.watch('instances', { signal, pollMs: RECONCILE_MS })) {
      if (await reconcile(hosting, retirement).catch(warn)) setTimeout(reconcileNow, SOON_MS).unref();
    }
  }

  runtime.running.watch(reconcileNow, signal);
  const loops = [scheduling(), reconciling()];
  return {
    reconcileNow,
    async stop(): Promise<void> {
      stopping.abort();
      await Promise.all(loops);
      await Promise.all([...starting.values(), ...examining.values()]);
    },
  };
}
