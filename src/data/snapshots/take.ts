import type { SnapshotReason } from '../../contract/snapshots.js';
import type { Queries } from '../../database/database.js';
import { newId } from '../../database/ids.js';
import type { ProjectRow } from '../../database/tables/publishing.js';
import type { SnapshotRow } from '../../database/tables/snapshots.js';
import { isDiskFull } from '../../errors/disk-full.js';
import { messageOf, ShiponceError } from '../../errors/error.js';
import type { Copier } from '../../runtimes/copier/copier.js';
import { copyFreshWrites } from '../files/collect.js';
import { volumesOf } from '../volumes.js';
import { type Hold, holdingData, type Keeping, readDataRow, readRestore, updateDataRow } from './hold.js';
import { dropSurplus } from './retention.js';
import { asVolume, putDump, setStoredBytes, withStore } from './store.js';

export interface SnapshotRequest {
  projectId: string;
  reason: SnapshotReason;
  deploymentId?: string;
  signal: AbortSignal;
  /** Runs in the project's turn, and throws to refuse. */
  check?(): Promise<void>;
  /** Asked once the first copy is made. The snapshot is of the moment after it resolves; with false there is none. */
  proceed?(): Promise<boolean>;
}

/** A project's data at one moment, in its store. Unless a row comes to name it, it goes at the next tidying. */
export type Copy = Pick<SnapshotRow, 'id' | 'volumes' | 'has_database' | 'files' | 'bytes'> & {
  /** Set if the project has rows of volumes, and none of them was there to be read. */
  foundNone?: boolean;
};

export async function hasData(keeping: Keeping, projectId: string): Promise<boolean> {
  const hasVolumes = async () => (await volumesOf(keeping.database, projectId)).length > 0;
  if ((await hasVolumes()) || (await keeping.databases.has(projectId))) return true;
  // An app's first files get their volume only when someone looks.
  await copyFreshWrites(keeping, projectId);
  return hasVolumes();
}

/** Undefined if the project has no data. Its apps go on running, but for a short pause. */
export async function takeSnapshot(keeping: Keeping, request: SnapshotRequest): Promise<SnapshotRow | undefined> {
  const { projectId, signal } = request;
  if (!(await hasData(keeping, projectId))) return undefined;
  return holdingData(keeping, projectId, signal, async (hold) => {
    await refuseDuringRestore(keeping.database, projectId);
    await request.check?.();
    const copy = await copyData(keeping, hold, request.proceed);
    return copy && hold.write((tx, project) => record(keeping, tx, project, copy, request));
  });
}

export async function refuseDuringRestore(queries: Queries, projectId: string): Promise<void> {
  const restore = await readRestore(queries, projectId);
  if (!restore) return;
  throw new ShiponceError(
    'publish_in_progress',
    `Deployment ${restore.deployment_id} is replacing the project's data. Wait for it, and try again.`,
    { deploymentId: restore.deployment_id, sameInputs: false },
  );
}

/**
 * Copies the project's data into its store. If it is told not to `proceed`, the first copy only makes the next one
 * quick, and there is no result.
 */
export async function copyData(keeping: Keeping, hold: Hold, proceed = async () => true): Promise<Copy | undefined> {
  const { database, databases } = keeping;
  const { projectId, signal } = hold;
  const id = newId('s');
  await copyFreshWrites(keeping, projectId);
  const rows = await volumesOf(database, projectId);
  const baseId = (await readDataRow(database, projectId))?.base_id ?? null;

  async function copyWith(copier: Copier) {
    const paths = rows.flatMap(({ id }) => (copier.paths[id] ? [[id, copier.paths[id]]] : []));
    await copier.call('begin', Object.fromEntries(paths), baseId);
    const isWanted = await proceed();
    // The database comes first. Apps store a file before the row that names it, so no such row lacks its file.
    const stream = isWanted ? await databases.dump(projectId, signal) : undefined;
    const dump = stream && (await putDump(copier, stream));
    if (isWanted) await copier.complete();
    return {
      isWanted,
      dump,
      foundNone: rows.length > 0 && paths.length === 0,
      ...(await copier.call('commit', id, dump?.objects ?? null)),
    };
  }

  await hold.write((tx) =>
    updateDataRow(tx, projectId)
      .set((eb) => ({ untidy: eb('untidy', '+', 1) }))
      .execute(),
  );
  const { isWanted, dump, foundNone, files, bytes, addedBytes } = await withStore(
    keeping,
    hold,
    { read: rows.map(asVolume) },
    copyWith,
  ).catch((error) => Promise.reject(signal.aborted ? error : explained(error)));
  await hold.write(async (tx, project) => {
    await updateDataRow(tx, projectId).set({ base_id: id }).execute();
    await setStoredBytes(tx, project, (before) => before + addedBytes);
  });
  if (!isWanted) return undefined;
  return {
    id,
    foundNone,
    volumes: JSON.stringify(rows),
    has_database: dump ? 1 : 0,
    files,
    bytes: bytes + (dump?.bytes ?? 0),
  };
}

function explained(error: unknown): ShiponceError {
  if (error instanceof ShiponceError) return error;
  const cause = isDiskFull(error)
    ? "The server's disk is full; ask its operator to free some space."
    : messageOf(error);
  return new ShiponceError('snapshot_failed', `No snapshot of the project's data could be taken. ${cause}`);
}

/** Makes a copy a snapshot, and lets go of those that it pushes out. */
export async function record(
  { config }: Keeping,
  tx: Queries,
  project: ProjectRow,
  { foundNone, ...copy }: Copy,
  { reason, deploymentId }: Pick<SnapshotRequest, 'reason' | 'deploymentId'>,
): Promise<SnapshotRow> {
  const { last_number: number } = await updateDataRow(tx, project.id)
    .set((eb) => ({ last_number: eb('last_number', '+', 1) }))
    .returning('last_number')
    .executeTakeFirstOrThrow();
  const live = await tx.db
    .selectFrom('deployments')
    .select(['id', 'release_id'])
    .where('id', '=', project.live_id)
    .executeTakeFirst();
  const row = await tx.db
    .insertInto('snapshots')
    .values({
      ...copy,
      project_id: project.id,
      number,
      reason,
      deployment_id: deploymentId,
      live_id: live?.release_id ? live.id : null,
      release_id: live?.release_id,
      created_at: tx.now,
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  await dropSurplus(tx, config, project);
  return row;
}
