import { MB } from '../config/storage.js';
import { WITH_DATA } from '../data/snapshots/daily.js';
import { ensureDataRow, updateDataRow } from '../data/snapshots/hold.js';
import { asVolume, isWithinReach } from '../data/snapshots/store.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { limitsIn } from '../identity/views.js';
import { lockProject } from '../projects/rows.js';
import { markRouteChanged } from '../routing/changes.js';
import { noteTrouble } from '../watch/incidents.js';
import type { Hosting } from './hosting.js';
import { stopped } from './instances.js';

/** After this many failures in a row, gateways tell visitors that the app is down, and no longer hold them. */
const TURNED_AWAY = 3;

/**
 * Measures every app's files and database. One that is over its limit is stopped, which is the one way to end its
 * writes that loses nothing, and starts again by itself once it is back under.
 */
export async function checkDiskUse(hosting: Hosting): Promise<void> {
  const { config, database, databases, runtime } = hosting;
  const { db } = database;
  const projects = await db
    .selectFrom('projects as p')
    .innerJoin('accounts as a', 'a.id', 'p.account_id')
    .leftJoin('project_data as d', 'd.project_id', 'p.id')
    .select(['p.id', 'a.id as account_id', 'a.limits', 'd.disk_bytes', 'd.full_since'])
    .where('p.deleted_at', 'is', null)
    .where((eb) =>
      eb.or([
        eb('p.id', 'in', db.selectFrom('instances').select('project_id')),
        eb('p.id', 'in', WITH_DATA),
        eb('d.full_since', 'is not', null),
      ]),
    )
    .execute();
  if (projects.length === 0) return;
  const volumes = await db.selectFrom('volumes').select(['id', 'project_id']).execute();
  const onDisk = await runtime.copying.measure(volumes.map(asVolume));

  for (const { id, account_id, limits, disk_bytes, full_since } of projects) {
    const bytes = (onDisk.get(id) ?? 0) + ((await databases.sizeOf(id)) ?? 0);
    const limit = limitsIn(config, { id: account_id, limits }).appDiskBytes;
    const isFull = limit !== null && bytes > limit;
    if (bytes === (disk_bytes ?? 0) && !isFull && full_since === null) continue;
    if (!(await isWithinReach(hosting, id))) continue;
    await database.transaction(async (tx) => {
      const project = await lockProject(tx, id);
      if (!project) return;
      await ensureDataRow(tx, id);
      await updateDataRow(tx, id).set({ disk_bytes: bytes }).execute();
      if (isFull) await stopFull(hosting, tx, project, bytes, limit);
      else if (full_since !== null) await resume(tx, project);
    });
  }
}

const megabytes = (bytes: number) => `${Number((bytes / MB).toFixed(1))} MB`;

async function stopFull({ logger }: Hosting, tx: Queries, project: ProjectRow, bytes: number, limit: number) {
  const detail = `its data takes ${megabytes(bytes)}, and the limit is ${megabytes(limit)}`;
  const message =
    `The app is stopped, because ${detail}. Nothing was deleted. Remove some data with \`shiponce run\`, restore a ` +
    'smaller snapshot, or ask the operator to raise the limit. It starts again by itself once it is under the limit.';
  const { numUpdatedRows: stoppedNow } = await tx.db
    .updateTable('instances')
    .set({ ...stopped('down'), failures: TURNED_AWAY, due_at: tx.now, last_output: `${message}\n` })
    .where('deployment_id', '=', project.live_id)
    .where((eb) =>
      eb.or([eb('state', 'not in', ['down', 'paused']), eb('failures', '<', TURNED_AWAY).and('state', '=', 'down')]),
    )
    .executeTakeFirstOrThrow();
  if (stoppedNow) {
    await markRouteChanged(tx, project.id);
    tx.announce('instances');
  }

  const marking = updateDataRow(tx, project.id).set({ full_since: tx.now }).where('full_since', 'is', null);
  if ((await marking.executeTakeFirstOrThrow()).numUpdatedRows)
    logger.warn({ project: project.name, account: project.account_id }, 'An app is over its limit on disk use');
  // The data is the project's, so its first service that runs code stands for them all.
  const where = await tx.db
    .selectFrom('deployments as d')
    .innerJoin('services as s', 's.release_id', 'd.release_id')
    .innerJoin('artifacts as a', 'a.id', 's.artifact_id')
    .select(['d.project_id', 'd.id as deployment_id', 's.name as service'])
    .where('d.id', '=', project.live_id)
    .where('a.runtime', 'is not', null)
    .orderBy('s.position')
    .executeTakeFirst();
  if (where) await noteTrouble(tx, where, { kind: 'disk_full', detail, output: message });
}

async function resume(tx: Queries, { id }: ProjectRow): Promise<void> {
  await updateDataRow(tx, id).set({ full_since: null }).execute();
  await tx.db
    .updateTable('instances')
    .set({ failures: 0 })
    .where('project_id', '=', id)
    .where('state', '=', 'down')
    .execute();
  await markRouteChanged(tx, id);
  tx.announce('instances');
}
