import { Signals } from '../database/signals.js';
import { dueToStart, dueToStop } from './due.js';
import type { Hosting } from './hosting.js';
import { readOutput, stopped, transition } from './instances.js';
import { reconcile } from './reconcile.js';
import { readLiveRelease, restart } from './restart.js';
import type { Retirement } from './retirement.js';

const PARALLEL_STARTS = 16;
const RECONCILE_MS = 5000;
const SOON_MS = 500;

/** Keeps live apps running: restarts them, puts them to sleep, wakes them, and retires what is left over. */
export function startSupervisor(hosting: Hosting, retirement: Retirement) {
  const { database, runtime, logger } = hosting;
  const stopping = new AbortController();
  const { signal } = stopping;
  const warn = (error: unknown) => logger.warn({ err: error }, 'Instances could not be supervised just now');

  // Listing a runtime is costly, so only what this process sees or does sets it off.
  const local = new Signals();
  const reconcileNow = () => local.emit('instances');
  const starting = new Map<string, Promise<void>>();

  async function startAndStop(): Promise<void> {
    for (const row of await dueToStart(hosting)) {
      if (starting.has(row.deployment_id) || starting.size >= PARALLEL_STARTS || signal.aborted) continue;
      const done = restart(hosting, retirement, row, signal)
        .catch(warn)
        .finally(() => {
          starting.delete(row.deployment_id);
          reconcileNow();
        });
      starting.set(row.deployment_id, done);
    }
    for (const row of await dueToStop(hosting)) {
      const live = await readLiveRelease(hosting, row.deployment_id);
      const last_output = row.name && live ? await readOutput(runtime, row.name, live.env).catch(() => null) : null;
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
      await Promise.all(starting.values());
    },
  };
}
