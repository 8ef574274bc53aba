import type { Claim } from '../claim/claim.js';
import { type Hold, holdingData, readRestore } from '../data/snapshots/hold.js';
import { addVolumesLike, type PutBack, preparingPutBack } from '../data/snapshots/put-back.js';
import { copyData, hasData, record, refuseDuringRestore } from '../data/snapshots/take.js';
import { volumesOf } from '../data/volumes.js';
import type { Queries } from '../database/database.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { clearRuns } from '../runs/clear.js';
import type { Hosting } from '../supervise/hosting.js';
import type { Retirement } from '../supervise/retirement.js';
import { pauseLive } from './make-way.js';

// A row of `restores` is written before the app is stopped, and goes with the promotion. While it is there the supervisor
// starts nothing. So whenever a server dies, the data ends up whole: the next try puts the snapshot in place again, and
// if the deployment ends in any other way than by its promotion, `undoReplacement` brings back what was there.

/** Replaces the project's data with a snapshot's, or a preview's with a copy of its project's. */
export async function replaceData(hosting: Hosting, retirement: Retirement, claim: Claim<string>): Promise<void> {
  const { database } = hosting;
  const { projectId: targetId, options, signal } = claim;
  await holdingData(hosting, targetId, signal, async (hold) => {
    const replace = (putBack: PutBack) => replaceWith(hosting, retirement, claim, hold, putBack);
    if (options.snapshotId) {
      const copy = await readSnapshot(database, options.snapshotId);
      claim.log(`Restoring snapshot ${copy.number}, of ${new Date(copy.created_at).toISOString()}.\n`);
      return preparingPutBack(hosting, hold, { copy, targetId }, replace);
    }
    const parentId = await parentOf(database, targetId);
    if (!(await hasData(hosting, parentId))) return claim.log('The project has no data to copy.\n');
    claim.log("Copying the project's data.\n");
    await holdingData(hosting, parentId, hold.signal, async (parent) => {
      await refuseDuringRestore(database, parentId);
      const copy = await copyData(hosting, parent);
      if (copy) await preparingPutBack(hosting, parent, { copy, targetId }, replace);
    });
  }).catch((error) => {
    if (error instanceof ShiponceError || signal.aborted) throw error;
    throw new ShiponceError(
      'restore_failed',
      `The data could not be put in place, so it stays as it was. ${messageOf(error)}`,
    );
  });
}

/** Stops the app, takes a snapshot of its data, and replaces that. The app stays down until the claim's launch. */
export async function replaceWith(
  hosting: Hosting,
  retirement: Retirement,
  claim: Claim<string>,
  hold: Hold,
  putBack: PutBack,
): Promise<void> {
  const { database } = hosting;
  const { projectId, deploymentId } = claim;
  const isFirstTry = !(await readRestore(database, projectId))?.undo_id;
  // Before anything is stopped, so that no visitor waits for a run or for most of the copying.
  await clearRuns(hosting, claim, 'all');
  if (isFirstTry) await copyData(hosting, hold, async () => false);

  await claim.write(async ({ db }) => {
    await db
      .insertInto('restores')
      .values({ project_id: projectId, deployment_id: deploymentId })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    await db.deleteFrom('instances').where('deployment_id', '=', deploymentId).execute();
  });
  const live = await database.db
    .selectFrom('instances')
    .select('service')
    .where('project_id', '=', projectId)
    .execute();
  if (live.length > 0) claim.log('Visitors are held while the data is replaced.\n');
  await pauseLive(
    hosting,
    claim,
    live.map(({ service }) => service),
  );
  await retirement.retireAtOnce(projectId, hold.signal);

  const present = isFirstTry ? await copyData(hosting, hold) : undefined;
  if (present) {
    const { number } = await hold.write(async (tx, project) => {
      await tx.db.updateTable('restores').set({ undo_id: present.id }).where('project_id', '=', projectId).execute();
      return record(hosting, tx, project, present, { reason: 'restore', deploymentId });
    });
    claim.log(`Took snapshot ${number} of the data as it is now.\n`);
  }
  await putBack();
}

/**
 * Brings back the data from before a replacement that was not promoted, and lets the live app start again. It leaves
 * alone the work of a deployment that still has the claim, unless that one is giving up.
 */
export async function undoReplacement(
  hosting: Hosting,
  retirement: Retirement,
  { projectId, signal, givingUp }: { projectId: string; signal: AbortSignal; givingUp?: Claim<string> },
): Promise<void> {
  const { database } = hosting;
  if (!(await readRestore(database, projectId))) return;
  await holdingData(hosting, projectId, signal, async (hold) => {
    const restore = await hold.write(async (tx, { claim_id, claim_fence: fence }) => {
      const row = await readRestore(tx, projectId);
      if (!row || (row.deployment_id === claim_id && fence !== givingUp?.fence)) return undefined;
      await tx.db.deleteFrom('instances').where('deployment_id', '=', row.deployment_id).execute();
      return row;
    });
    if (restore?.undo_id) {
      await retirement.retireAtOnce(projectId, hold.signal);
      const copy = await readSnapshot(database, restore.undo_id);
      await preparingPutBack(hosting, hold, { copy, targetId: projectId }, (putBack) => putBack());
    }
    if (!restore) return;
    await hold.write(async (tx) => {
      await tx.db.deleteFrom('restores').where('project_id', '=', projectId).execute();
      tx.announce('instances');
    });
  });
}

/** Gives a preview volumes like its project's, which its build then finds for its services. */
export function prepareCopy(claim: Claim<string>): Promise<void> {
  return claim.write(async (tx, { id, parent_id }) => addVolumesLike(tx, await volumesOf(tx, parent_id ?? ''), id));
}

const readSnapshot = ({ db }: Queries, id: string) =>
  db.selectFrom('snapshots').selectAll().where('id', '=', id).executeTakeFirstOrThrow();

async function parentOf({ db }: Queries, id: string): Promise<string> {
  return (await db.selectFrom('projects').select('parent_id').where('id', '=', id).executeTakeFirst())?.parent_id ?? '';
}
