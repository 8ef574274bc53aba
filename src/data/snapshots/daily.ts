import { sql } from 'kysely';
import { ensureDataRow, holdingData, type Keeping, readDataRow, updateDataRow } from './hold.js';
import { isWithinReach } from './store.js';
import { copyData, hasData, record, refuseDuringRestore } from './take.js';

const RETRY_MS = 10 * 60_000;

/** The ids of projects that may have something to take a snapshot of. */
export const WITH_DATA = sql<string>`(select project_id from volumes union select project_id from app_databases
  union select project_id from writers)`;

/** Projects whose daily snapshot is due. A project's day begins when it is first seen here, which spreads the work. */
export async function dueForDaily({ config, database }: Keeping): Promise<string[]> {
  const { db, now, fromNow } = database;
  const rows = await db
    .selectFrom('projects as p')
    .leftJoin('project_data as d', 'd.project_id', 'p.id')
    .select(['p.id', 'd.daily_at'])
    .where('p.id', 'in', WITH_DATA)
    .where('p.deleted_at', 'is', null)
    .where((eb) => eb.or([eb('d.daily_at', 'is', null), eb('d.daily_at', '<=', now)]))
    .orderBy('d.daily_at')
    .execute();
  for (const { id } of rows.filter(({ daily_at }) => daily_at === null)) {
    await ensureDataRow(database, id);
    const daily_at = fromNow(Math.round(config.dailySnapshotSeconds * 1000));
    await updateDataRow(database, id).set({ daily_at }).where('daily_at', 'is', null).execute();
  }
  return rows.filter(({ daily_at }) => daily_at !== null).map(({ id }) => id);
}

/** The next due time commits with the snapshot, and is read in the project's turn. So of all who try, one takes it. */
export async function takeDaily(keeping: Keeping, projectId: string, signal: AbortSignal): Promise<void> {
  const { config, database } = keeping;
  const dayMs = Math.round(config.dailySnapshotSeconds * 1000);
  if (!(await isWithinReach(keeping, projectId))) return;
  await holdingData(keeping, projectId, signal, async (hold) => {
    const { now } = await database.db.selectNoFrom(database.now.as('now')).executeTakeFirstOrThrow();
    const dueAt = (await readDataRow(database, projectId))?.daily_at ?? Number.POSITIVE_INFINITY;
    if (dueAt > now) return;
    try {
      await refuseDuringRestore(database, projectId);
      const copy = (await hasData(keeping, projectId)) && (await copyData(keeping, hold));
      await hold.write(async (tx, project) => {
        if (copy) await record(keeping, tx, project, copy, { reason: 'daily' });
        // Days on which no server ran are not made up for.
        const daily_at = dueAt + dayMs * (1 + Math.floor((now - dueAt) / dayMs));
        await updateDataRow(tx, projectId).set({ daily_at }).execute();
      });
    } catch (error) {
      const daily_at = database.fromNow(Math.min(RETRY_MS, dayMs));
      if (!hold.signal.aborted) await hold.write((tx) => updateDataRow(tx, projectId).set({ daily_at }).execute());
      throw error;
    }
  });
}
