import type { Run, RunPage, Schedule } from '../contract/runs.js';
import type { Database, Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import type { RunRow } from '../database/tables/runs.js';
import { ShiponceError } from '../errors/error.js';
import { isoTime } from '../projects/deployment-views.js';
import { lockProject } from '../projects/rows.js';
import { toRun } from '../projects/run-views.js';
import { readRun, selectRuns, stopRun } from './rows.js';
import { schedulesOf } from './schedules.js';

export const noSuchRun = (id: string) =>
  new ShiponceError('not_found', `There is no run ${id}. List the project's runs to see those that are kept.`);

export interface RunFilter {
  limit: number;
  cursor?: number;
  service?: string;
  kinds: Run['kind'][];
}

export async function listRuns(queries: Queries, project: ProjectRow, filter: RunFilter): Promise<RunPage> {
  const { limit, cursor, service, kinds } = filter;
  let query = selectRuns(queries).where('project_id', '=', project.id).where('kind', 'in', kinds);
  if (cursor !== undefined) query = query.where('number', '<', cursor);
  if (service !== undefined) query = query.where('service', '=', service);
  const rows = await query
    .orderBy('number', 'desc')
    .limit(limit + 1)
    .execute();
  const runs = rows.slice(0, limit).map((row) => toRun(row, project));
  return { runs, nextCursor: rows.length > limit ? String(runs.at(-1)?.number) : null };
}

export async function listSchedules(queries: Queries, project: ProjectRow): Promise<Schedule[]> {
  const schedules: Schedule[] = [];
  for (const { service, cron, time_zone, next_at } of await schedulesOf(queries, project.id).execute()) {
    const { runs } = await listRuns(queries, project, { service, kinds: ['schedule'], limit: 1 });
    schedules.push({ service, cron, timeZone: time_zone, nextAt: isoTime(next_at), lastRun: runs[0] ?? null });
  }
  return schedules;
}

/** A run with its project, which must not have been deleted. */
export async function locateRun(queries: Queries, id: string) {
  const row = await readRun(queries, id);
  const project =
    row &&
    (await queries.db
      .selectFrom('projects')
      .select(['name', 'account_id'])
      .where('id', '=', row.project_id)
      .where('deleted_at', 'is', null)
      .executeTakeFirst());
  if (!row || !project) throw noSuchRun(id);
  return { row, project };
}

export async function outputOfRun({ db }: Queries, id: string): Promise<string> {
  return (await db.selectFrom('runs').select('output').where('id', '=', id).executeTakeFirst())?.output ?? '';
}

/** The run once it has ended, or as it is when the signal aborts. */
export async function waitForRun(database: Database, run: RunRow, signal: AbortSignal): Promise<RunRow> {
  let latest = run;
  for await (const _ of database.signals.watch('run', { key: run.id, signal })) {
    const row = await readRun(database, run.id);
    if (!row) throw noSuchRun(run.id);
    latest = row;
    if (row.finished_at !== null) break;
  }
  return latest;
}

export function cancelRun(database: Database, { id, project_id }: RunRow): Promise<void> {
  return database.transaction(async (tx) => {
    await lockProject(tx, project_id);
    const run = await readRun(tx, id);
    if (run) await stopRun(tx, run, { status: 'cancelled', reason: 'It was cancelled.' });
  });
}
