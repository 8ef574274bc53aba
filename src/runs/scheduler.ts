import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { DatabaseAway } from '../database/database.js';
import { endAbandoned } from './abandoned.js';
import type { RunDeps } from './deps.js';
import { execute, SERVER_STOPPED } from './execute.js';
import { takeQueued } from './queue.js';
import { fireDue } from './schedules.js';

/** How long a stop of the server waits for runs to end by themselves. */
const STOP_GRACE_MS = 5000;

/** Fires schedules and carries out their runs. Any number of processes may have one. */
export function startScheduler(deps: RunDeps) {
  const { database, config, logger } = deps;
  const stopping = new AbortController();
  const cutting = new AbortController();
  setMaxListeners(0, cutting.signal);
  const running = new Set<Promise<unknown>>();
  const report = (error: unknown) =>
    logger[error instanceof DatabaseAway ? 'debug' : 'warn']({ err: error }, 'Schedules could not be tended just now');
  const hasRoom = () => running.size < config.parallelRuns && !stopping.signal.aborted;

  async function startQueued(): Promise<void> {
    if (!hasRoom()) return;
    for await (const run of takeQueued(deps)) {
      const { timeoutSeconds } = run.spec.service.schedule ?? {};
      const done = execute(deps, run, { stops: [[cutting.signal, SERVER_STOPPED]], timeoutSeconds })
        .catch(report)
        .finally(() => {
          running.delete(done);
          database.signals.emit('runs');
        });
      running.add(done);
      if (!hasRoom()) return;
    }
  }

  const looping = (async () => {
    for await (const _ of database.signals.watch('runs', { signal: stopping.signal })) {
      await endAbandoned(deps).catch(report);
      if (await fireDue(database).catch(report)) database.signals.emit('runs');
      await startQueued().catch(report);
      // SQLite answers without a turn of the event loop, so a backlog would otherwise hold up requests.
      await setImmediate();
    }
  })();

  return {
    async stop(): Promise<void> {
      stopping.abort();
      await looping;
      const timer = setTimeout(() => cutting.abort(), STOP_GRACE_MS);
      await Promise.all(running);
      clearTimeout(timer);
    },
  };
}
