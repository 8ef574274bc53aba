import type { DeploymentOptions } from '../../claim/claim.js';
import type { Config } from '../../config/config.js';
import type { SnapshotReason } from '../../contract/snapshots.js';
import type { Queries } from '../../database/database.js';
import type { ProjectRow } from '../../database/tables/publishing.js';
import { readAccount } from '../../identity/records.js';
import { limitsIn } from '../../identity/views.js';
import { storedBytes } from '../../sources/ledger/account.js';
import { type Hold, holdingData, type Keeping, readDataRow, updateDataRow } from './hold.js';
import { setStoredBytes, storeOf, withStore } from './store.js';

/** Those that were asked for stay until they are deleted. Restores have a count of their own, as each may be the only way back. */
const AUTOMATIC = ['deployment', 'restore', 'daily'] satisfies SnapshotReason[];

/** The snapshots that a restore which has not ended will put in place, or go back to. The caller has the project's lock. */
export async function snapshotsInUse({ db }: Queries, project: ProjectRow): Promise<Set<string | null | undefined>> {
  const waiting = await db
    .selectFrom('deployments')
    .select('options')
    .where('id', 'in', [project.claim_id ?? '', project.next_id ?? ''])
    .execute();
  const undo = await db.selectFrom('restores').select('undo_id').where('project_id', '=', project.id).execute();
  return new Set([
    ...waiting.map(({ options }) => (JSON.parse(options) as DeploymentOptions).snapshotId),
    ...undo.map(({ undo_id }) => undo_id),
  ]);
}

/** Automatic snapshots beyond the newest few of their kind that nothing needs, oldest first. */
async function beyond(tx: Queries, project: ProjectRow, kept: (reason: SnapshotReason) => number): Promise<string[]> {
  const rows = await tx.db
    .selectFrom('snapshots')
    .select(['id', 'reason'])
    .where('project_id', '=', project.id)
    .where('reason', 'in', AUTOMATIC)
    .orderBy('number')
    .execute();
  const inUse = await snapshotsInUse(tx, project);
  return rows
    .filter(
      ({ reason }, index) => rows.slice(index + 1).filter((later) => later.reason === reason).length >= kept(reason),
    )
    .map(({ id }) => id)
    .filter((id) => !inUse.has(id));
}

export async function dropSurplus(tx: Queries, config: Config, project: ProjectRow): Promise<void> {
  const ids = await beyond(tx, project, (reason) =>
    reason === 'daily' ? config.keepDailySnapshots : config.keepSnapshots,
  );
  if (ids.length > 0) await tx.db.deleteFrom('snapshots').where('id', 'in', ids).execute();
}

export async function isStorageFull(queries: Queries, config: Config, accountId: string): Promise<boolean> {
  const limit = limitsIn(config, await readAccount(queries, accountId)).storageBytes;
  return limit !== null && (await storedBytes(queries, accountId)) >= limit;
}

/**
 * Frees the disk of what no snapshot needs. While the account's storage is full, older automatic snapshots go too, so
 * that they do not keep it from publishing. The newest of each kind stays.
 */
export function tidy(keeping: Keeping, hold: Hold): Promise<void> {
  const { config, database } = keeping;
  const { projectId } = hold;
  return withStore(keeping, hold, {}, async ({ call }) => {
    for (let again = true; again; ) {
      const rows = await database.db
        .selectFrom('snapshots')
        .select('id')
        .where('project_id', '=', projectId)
        .orderBy('number', 'desc')
        .execute();
      const bytes = await call(
        'keepOnly',
        rows.map(({ id }) => id),
      );
      again = await hold.write(async (tx, project) => {
        await setStoredBytes(tx, project, () => bytes);
        const [oldest] = (await isStorageFull(tx, config, project.account_id))
          ? await beyond(tx, project, () => 1)
          : [];
        if (oldest) await tx.db.deleteFrom('snapshots').where('id', '=', oldest).execute();
        await updateDataRow(tx, projectId)
          .set({ untidy: oldest ? 1 : 0, base_id: rows[0]?.id ?? null })
          .execute();
        return oldest !== undefined;
      });
    }
  });
}

/** Erases a deleted project's snapshots. The rows go last, so that a failure leaves it to be tried again. */
export async function removeSnapshots(keeping: Keeping, projectId: string, signal = new AbortController().signal) {
  if (!(await readDataRow(keeping.database, projectId))) return;
  await holdingData(keeping, projectId, signal, async (hold) => {
    await keeping.runtime.volumes.remove(storeOf(projectId));
    await hold.write(async (tx, project) => {
      await setStoredBytes(tx, project, () => 0);
      for (const table of ['snapshots', 'restores'] as const)
        await tx.db.deleteFrom(table).where('project_id', '=', projectId).execute();
      await updateDataRow(tx, projectId).set({ untidy: 0, base_id: null, full_since: null }).execute();
    });
  });
}
