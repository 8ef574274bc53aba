import type { Database, Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import type { RunRow, ScheduleRow } from '../database/tables/runs.js';
import { ShiponceError } from '../errors/error.js';
import { lockExisting, lockProject, type ProjectRef } from '../projects/rows.js';
import { readRelease } from '../releases/release.js';
import { nextDue } from './due-times.js';
import { insertRun, stopRun, timeNow, unfinishedRuns, writeEnding } from './rows.js';

const FIRED_AT_ONCE = 100;
/** How long the runs of a service that is gone are kept, as a rollback may bring it back. */
const REMOVED_SERVICE_MS = 7 * 86_400_000;

export const schedulesOf = ({ db }: Queries, projectId: string) =>
  db.selectFrom('schedules').selectAll().where('project_id', '=', projectId).orderBy('service');

/**
 * The runs' part of a promotion. A schedule that is new or has other times counts from now, and any other keeps its
 * place. When the app goes offline, its runs are stopped.
 */
export async function followPromotion(tx: Queries, projectId: string): Promise<void> {
  const { db } = tx;
  const { release_id, parent_id, now } = await db
    .selectFrom('projects as p')
    .innerJoin('deployments as d', 'd.id', 'p.live_id')
    .select(['d.release_id', 'p.parent_id', tx.now.as('now')])
    .where('p.id', '=', projectId)
    .executeTakeFirstOrThrow();
  const release = await readRelease(tx, release_id);
  const before = await db.deleteFrom('schedules').where('project_id', '=', projectId).returningAll().execute();

  const kept = new Set<string>();
  for (const { name: service, schedule } of release?.services ?? []) {
    if (!schedule) continue;
    const { cron, timeZone: time_zone } = schedule;
    const same = before.find((row) => row.service === service && row.cron === cron && row.time_zone === time_zone);
    if (same) kept.add(service);
    // A preview may have its project's keys, and would then send each email or invoice a second time.
    const next_at = parent_id === null ? (same?.next_at ?? nextDue(cron, time_zone, now)) : null;
    const row = { project_id: projectId, service, cron, time_zone, next_at, failing: same?.failing ?? 0 };
    await db.insertInto('schedules').values(row).execute();
  }

  const reason = release ? 'Its schedule was changed or removed.' : 'The app was taken offline.';
  for (const run of await unfinishedRuns(tx, projectId).execute()) {
    if (!release || (run.status === 'queued' && !kept.has(run.service)))
      await stopRun(tx, run, { status: 'cancelled', reason });
  }
  if (!release) return;
  await db
    .deleteFrom('runs')
    .where('project_id', '=', projectId)
    .where(
      'service',
      'not in',
      release.services.map(({ name }) => name),
    )
    .where('finished_at', '<', now - REMOVED_SERVICE_MS)
    .execute();
}

/** Gives each schedule whose time has come its run. Returns whether more may be due. */
export async function fireDue(database: Database): Promise<boolean> {
  const due = await database.db
    .selectFrom('schedules')
    .select(['project_id', 'service'])
    .where('next_at', '<=', await timeNow(database))
    .orderBy('next_at')
    .limit(FIRED_AT_ONCE)
    .execute();
  for (const { project_id, service } of due) {
    await database.transaction(async (tx) => {
      const project = await lockProject(tx, project_id);
      const schedule = await schedulesOf(tx, project_id).where('service', '=', service).executeTakeFirst();
      if (project && schedule) await fire(tx, project, schedule);
    });
  }
  return due.length === FIRED_AT_ONCE;
}

/** The next time is counted from now, so however many were missed, one run stands for them. */
async function fire(tx: Queries, project: ProjectRow, { service, cron, time_zone, next_at }: ScheduleRow) {
  const now = await timeNow(tx);
  if (next_at === null || next_at > now) return;
  await tx.db
    .updateTable('schedules')
    .set({ next_at: nextDue(cron, time_zone, now) })
    .where('project_id', '=', project.id)
    .where('service', '=', service)
    .execute();
  if (await isSuspended(tx, project)) return;

  const waiting = await queuedRun(tx, project, service);
  const run = await enqueue(tx, project, service, { due_at: next_at });
  if (run && waiting)
    await writeEnding(tx, run.id, { status: 'skipped', reason: `Run ${waiting.number} was still waiting to start.` });
}

/** Queues a run of the schedule, or gives the one that is queued already. */
export function runNow(database: Database, ref: ProjectRef, service: string, startedBy: string): Promise<RunRow> {
  return database.transaction(async (tx) => {
    const project = await lockExisting(tx, ref);
    const names = (await schedulesOf(tx, project.id).execute()).map((schedule) => schedule.service);
    if (!names.includes(service)) {
      const next = names.length > 0 ? `It has: ${names.join(', ')}.` : 'Publish a service with a "schedule" first.';
      throw new ShiponceError('not_found', `"${project.name}" has no live schedule "${service}". ${next}`);
    }
    const run =
      (await queuedRun(tx, project, service)) ?? (await enqueue(tx, project, service, { started_by: startedBy }));
    return run as RunRow;
  });
}

function enqueue(tx: Queries, project: ProjectRow, service: string, cause: Partial<RunRow>) {
  tx.announce('runs');
  return insertRun(tx, {
    ...cause,
    id: newId('x'),
    project_id: project.id,
    service,
    kind: 'schedule',
    status: 'queued',
  });
}

const queuedRun = (tx: Queries, { id }: ProjectRow, service: string) =>
  unfinishedRuns(tx, id).where('service', '=', service).where('status', '=', 'queued').executeTakeFirst();

export async function isSuspended({ db }: Queries, { account_id }: ProjectRow): Promise<boolean> {
  const account = await db
    .selectFrom('accounts')
    .select('suspended_at')
    .where('id', '=', account_id)
    .executeTakeFirst();
  return account?.suspended_at !== null;
}
