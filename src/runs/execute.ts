import { setTimeout as delay } from 'node:timers/promises';
import type { Warning } from '../contract/warnings.js';
import { DatabaseAway } from '../database/database.js';
import { holdLease } from '../database/lease.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { LogFilter } from '../logs/filter.js';
import { lockProject } from '../projects/rows.js';
import type { Execution, Exit } from '../runtimes/runtime.js';
import { readWorkInUse } from '../supervise/in-use.js';
import { runCommand, shareFreshWrites } from '../supervise/run-command.js';
import type { RunDeps } from './deps.js';
import { KeptOutput } from './output.js';
import { type Ending, finishRun, type Stop } from './rows.js';
import { leaseMsOf, type Started } from './start.js';

const RETRY_MS = 250;

export const SERVER_STOPPED: Stop = { status: 'failed', reason: 'The server was stopped while the command ran.' };
export const SUSPENDED: Stop = { status: 'cancelled', reason: 'The account was suspended.' };
export const LEASE_LOST: Stop = {
  status: 'failed',
  reason: 'The server died or lost its database while the command ran.',
};

/** With `output`, the bytes go to the caller alone, and none are kept. */
export interface Attendance extends Pick<Execution, 'input' | 'terminal' | 'output'> {
  /** Each signal ends the run in the way that stands beside it. */
  stops: [AbortSignal, Stop][];
  timeoutSeconds?: number;
  /** Is also given the output, unmasked. */
  log?(text: string): void;
  warn?(warning: Warning): void;
}

export interface Outcome {
  ending: Ending;
  /** Set if the command ended by itself. */
  exit?: Exit;
  /** Set if it could not be run. */
  error?: unknown;
}

/** Carries out a run of any kind and records how it ended. The command is gone before its row says so. */
export async function execute(deps: RunDeps, run: Started, attendance: Attendance): Promise<Outcome> {
  const { database, runtime } = deps;
  const { stops, timeoutSeconds, log, ...streams } = attendance;
  const { spec } = run;
  const kept = new KeptOutput(spec.env);
  const over = new AbortController();
  const stopping = new AbortController();
  const { signal } = stopping;
  const stop = (how: Stop) => stopping.abort(how);

  const lease = run.leasedAt === undefined ? undefined : holdLease(leaseOn(deps, run));
  for (const [cause, how] of lease ? [...stops, [lease.signal, LEASE_LOST] as const] : stops) {
    if (cause.aborted) stop(how);
    cause.addEventListener('abort', () => stop(how), { signal: over.signal });
  }
  const timer = timeoutSeconds ? setTimeout(stop, timeoutSeconds * 1000, timedOut(timeoutSeconds)) : undefined;
  const attending = attend(deps, run.id, kept, stop, over.signal);

  let outcome: Outcome;
  try {
    // The command before this one may have outlived its row, if its owner died or could not reach the runtime.
    await runtime.running.endStrays(() => readWorkInUse(database));
    const write = (text: string) => {
      kept.write(text);
      log?.(text);
    };
    // A deployment has seen to this for its release command.
    if (lease) await shareFreshWrites(deps, run.tenant, signal);
    const exit = await runCommand(deps, run.tenant, { ...spec, ...streams, log: write, signal }, run.command);
    outcome = { exit, ending: endingOf(exit) };
  } catch (error) {
    outcome = signal.aborted ? { ending: signal.reason as Stop } : { error, ending: faultOf(deps, run, error) };
  }

  clearTimeout(timer);
  over.abort();
  await attending;
  kept.end();
  const ending = { ...outcome.ending, output: kept.text };
  await record(deps, run, ending, [...stops.map(([cause]) => cause), ...(lease ? [lease.signal] : [])]);
  await lease?.end();
  return { ...outcome, ending };
}

const timedOut = (seconds: number): Stop => ({
  status: 'failed',
  reason: `The command was stopped after ${seconds} s, its time limit. Make it faster, or raise "timeoutSeconds".`,
});

const endingOf = ({ code, exit }: Exit): Ending =>
  code === 0
    ? { status: 'succeeded', exit_code: 0 }
    : { status: 'failed', exit_code: code, reason: `The command ended with ${exit}.` };

function faultOf({ logger }: RunDeps, { id, spec }: Started, error: unknown): Ending {
  if (!(error instanceof ShiponceError)) logger.error({ err: error, run: id }, 'A command could not be run');
  return { status: 'failed', reason: new LogFilter(spec.env).clean(`It could not be run: ${messageOf(error)}`) };
}

/** A lease that has run out is never renewed, since others may by then be ending the command. */
function leaseOn(deps: RunDeps, { id, leasedAt }: Started) {
  const { db, now, fromNow } = deps.database;
  const lengthMs = leaseMsOf(deps);
  const renewal = db
    .updateTable('runs')
    .set({ lease_until: fromNow(lengthMs) })
    .where('id', '=', id)
    .where('status', '=', 'running')
    .where('lease_until', '>', now);
  const renew = async () => (await renewal.executeTakeFirstOrThrow()).numUpdatedRows > 0n;
  return { lengthMs, renewEveryMs: lengthMs / 6, takenAt: leasedAt, renew };
}

/** Until `over`, stores the output so far about once a second, and passes on requests to stop. */
async function attend(
  { database }: RunDeps,
  id: string,
  kept: KeptOutput,
  stop: (how: Stop) => void,
  over: AbortSignal,
) {
  const { db } = database;
  let stored = 0;
  async function look() {
    const row = await db
      .selectFrom('runs as r')
      .innerJoin('projects as p', 'p.id', 'r.project_id')
      .innerJoin('accounts as a', 'a.id', 'p.account_id')
      .select(['r.stop_as', 'r.reason', 'a.suspended_at'])
      .where('r.id', '=', id)
      .executeTakeFirst();
    if (row?.stop_as) stop({ status: row.stop_as, reason: row.reason ?? '' });
    else if (row?.suspended_at !== null) stop(SUSPENDED);
    const { length } = kept;
    if (length === stored) return;
    await db.updateTable('runs').set({ output: kept.text }).where('id', '=', id).execute();
    stored = length;
  }
  // What fails now is tried again at the next look.
  for await (const _ of database.signals.watch('run', { key: id, signal: over })) await look().catch(() => {});
}

/** Waits for a database that is away until one of the signals aborts. After that the run is left to `endAbandoned`. */
async function record({ database, config, logger }: RunDeps, run: Started, ending: Ending, giveUp: AbortSignal[]) {
  for (;;) {
    try {
      return await database.transaction(async (tx) => {
        const project = await lockProject(tx, run.spec.projectId);
        if (project) await finishRun(tx, config, project, run.id, ending);
      });
    } catch (error) {
      if (!(error instanceof DatabaseAway) || giveUp.some(({ aborted }) => aborted))
        return logger.warn({ err: error, run: run.id }, 'The end of a run could not be recorded');
      await delay(RETRY_MS);
    }
  }
}
