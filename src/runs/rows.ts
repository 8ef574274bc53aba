import { type InsertObject, sql } from 'kysely';
import type { Config } from '../config/config.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import type { RunRow, RunTables } from '../database/tables/runs.js';
import { notifyOfRun } from '../notifications/run-failure.js';
import { RUN_COLUMNS } from '../projects/run-views.js';

// The caller of each function that writes holds the project's lock.

/** Of each kind, for each service. */
const KEPT_RUNS = 50;

export const UNFINISHED = ['queued', 'running'] as const;

export interface Ending {
  status: 'succeeded' | 'failed' | 'cancelled' | 'skipped';
  reason?: string;
  exit_code?: number;
  output?: string;
}

export interface Stop {
  status: 'failed' | 'cancelled';
  reason: string;
}

export const selectRuns = ({ db }: Queries) => db.selectFrom('runs').select(RUN_COLUMNS);

export const readRun = (queries: Queries, id: string) => selectRuns(queries).where('id', '=', id).executeTakeFirst();

export const unfinishedRuns = (queries: Queries, projectId: string) =>
  selectRuns(queries).where('project_id', '=', projectId).where('status', 'in', UNFINISHED);

/** Undefined if there is a run with this id, or for this due time, already. */
export function insertRun({ db, now }: Queries, run: Omit<InsertObject<RunTables, 'runs'>, 'number' | 'created_at'>) {
  const number = sql<number>`(select coalesce(max(number), 0) + 1 from runs where project_id = ${run.project_id})`;
  return db
    .insertInto('runs')
    .values({ ...run, number, created_at: now })
    .onConflict((conflict) => conflict.doNothing())
    .returning(RUN_COLUMNS)
    .executeTakeFirst();
}

/** Writes a final status, unless the run has one, along with its notifications. */
export async function finishRun(tx: Queries, config: Config, project: ProjectRow, id: string, ending: Ending) {
  const run = await writeEnding(tx, id, ending);
  if (run?.kind === 'schedule') await notifyOfRun(tx, config, project, run);
}

/** For an ending of which nobody is notified. Old runs make room for it. */
export async function writeEnding(tx: Queries, id: string, ending: Ending): Promise<RunRow | undefined> {
  const run = await tx.db
    .updateTable('runs')
    .set({ ...ending, reason: ending.reason ?? null, finished_at: tx.now })
    .where('id', '=', id)
    .where('status', 'in', UNFINISHED)
    .returning(RUN_COLUMNS)
    .executeTakeFirst();
  if (!run) return undefined;
  await dropOldRuns(tx, run);
  tx.announce('run', id);
  tx.announce('runs');
  return run;
}

/** Skipped runs are counted apart, so that they push out no run with a result. */
async function dropOldRuns({ db }: Queries, { project_id, service, kind, status }: RunRow): Promise<void> {
  const alike = db
    .selectFrom('runs')
    .select('id')
    .where('project_id', '=', project_id)
    .where('service', '=', service)
    .where('kind', '=', kind)
    .where('status', status === 'skipped' ? '=' : '<>', 'skipped')
    .where('finished_at', 'is not', null);
  await db
    .deleteFrom('runs')
    .where('id', 'in', alike)
    .where('id', 'not in', alike.orderBy('finished_at', 'desc').orderBy('number', 'desc').limit(KEPT_RUNS))
    .execute();
}

/** Cancels a run that is queued, and asks the owner of one that is running to end it. The first reason stands. */
export async function stopRun(tx: Queries, { id, status }: RunRow, stop: Stop): Promise<void> {
  if (status === 'queued') return void (await writeEnding(tx, id, { ...stop, status: 'cancelled' }));
  await tx.db
    .updateTable('runs')
    .set({ stop_as: stop.status, reason: stop.reason })
    .where('id', '=', id)
    .where('status', '=', 'running')
    .where('stop_as', 'is', null)
    .execute();
  tx.announce('run', id);
}

export const timeNow = async ({ db, now }: Queries) =>
  (await db.selectNoFrom(now.as('now')).executeTakeFirstOrThrow()).now;
