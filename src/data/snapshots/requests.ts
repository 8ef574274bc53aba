import { noSuchSnapshot } from '../../claim/restore.js';
import type { Snapshot, SnapshotList } from '../../contract/snapshots.js';
import type { Queries } from '../../database/database.js';
import type { ProjectRow } from '../../database/tables/publishing.js';
import { ShiponceError } from '../../errors/error.js';
import { readAccount } from '../../identity/records.js';
import { limitsIn } from '../../identity/views.js';
import { holdingData, type Keeping, readDataRow, updateDataRow } from './hold.js';
import { isStorageFull, snapshotsInUse, tidy } from './retention.js';
import { takeSnapshot } from './take.js';

const MOST_REQUESTED = 50;

/** Newest first. With `deploymentId`, those taken while its release was live. */
export async function readSnapshots(
  { db }: Queries,
  projectId: string,
  { deploymentId, id }: { deploymentId?: string; id?: string } = {},
): Promise<Snapshot[]> {
  const release = db
    .selectFrom('deployments')
    .select('release_id')
    .where('id', '=', deploymentId ?? '');
  const rows = await db
    .selectFrom('snapshots as s')
    .leftJoin('deployments as before', 'before.id', 's.deployment_id')
    .leftJoin('deployments as live', 'live.id', 's.live_id')
    .selectAll('s')
    .select(['before.number as before', 'live.number as live_number', 'live.release_id as kept'])
    .where('s.project_id', '=', projectId)
    .$if(deploymentId !== undefined, (query) => query.where('s.release_id', '=', release))
    .$if(id !== undefined, (query) => query.where('s.id', '=', id ?? ''))
    .orderBy('s.number', 'desc')
    .execute();
  return rows.map(({ id, number, reason, before, live_id, live_number, files, bytes, ...row }) => ({
    id,
    number,
    reason,
    before,
    release:
      live_id && live_number ? { deploymentId: live_id, number: live_number, restorable: row.kept !== null } : null,
    hasDatabase: row.has_database === 1,
    files,
    bytes,
    createdAt: new Date(row.created_at).toISOString(),
  }));
}

export async function listSnapshots(
  { config, database }: Keeping,
  project: ProjectRow,
  filter: { deploymentId?: string },
): Promise<SnapshotList> {
  const data = await readDataRow(database, project.id);
  return {
    snapshots: await readSnapshots(database, project.id, filter),
    storedBytes: data?.snapshot_bytes ?? 0,
    disk: {
      bytes: data?.disk_bytes ?? null,
      limitBytes: limitsIn(config, await readAccount(database, project.account_id)).appDiskBytes,
      full: Boolean(data?.full_since),
    },
  };
}

export async function requestSnapshot(keeping: Keeping, project: ProjectRow, signal: AbortSignal): Promise<Snapshot> {
  const { config, database } = keeping;
  async function checkLimits(): Promise<void> {
    if (await isStorageFull(database, config, project.account_id)) {
      throw new ShiponceError(
        'storage_limit_reached',
        "The account's storage is full. Delete a snapshot or a project, or ask the operator to raise the limit.",
      );
    }
    const requested = (await readSnapshots(database, project.id)).filter(({ reason }) => reason === 'request');
    if (requested.length >= MOST_REQUESTED) {
      throw new ShiponceError(
        'limit_reached',
        `A project may have ${MOST_REQUESTED} snapshots that were asked for. Delete one first.`,
      );
    }
  }
  const row = await takeSnapshot(keeping, { projectId: project.id, reason: 'request', signal, check: checkLimits });
  const [snapshot] = row ? await readSnapshots(database, project.id, row) : [];
  if (snapshot) return snapshot;
  throw new ShiponceError(
    'no_data',
    `"${project.name}" has written no files and has no database, so there is nothing to take a snapshot of. Its code is in its history.`,
  );
}

export function deleteSnapshot(keeping: Keeping, { id: projectId }: ProjectRow, id: string, signal: AbortSignal) {
  return holdingData(keeping, projectId, signal, async (hold) => {
    await hold.write(async (tx, project) => {
      if ((await snapshotsInUse(tx, project)).has(id))
        throw new ShiponceError('snapshot_in_use', 'A restore that has not ended needs this snapshot. Wait for it.');
      const { numDeletedRows } = await tx.db
        .deleteFrom('snapshots')
        .where('id', '=', id)
        .where('project_id', '=', projectId)
        .executeTakeFirstOrThrow();
      if (!numDeletedRows) throw noSuchSnapshot(project, id);
      await updateDataRow(tx, projectId).set({ untidy: 1 }).execute();
    });
    // If this fails, an orchestrator frees the space later.
    await tidy(keeping, hold).catch(() => {});
  });
}
