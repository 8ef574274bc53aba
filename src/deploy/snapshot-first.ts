import { setTimeout as delay } from 'node:timers/promises';
import type { Candidate } from '../build/build-release.js';
import type { Claim } from '../claim/claim.js';
import { readSnapshots } from '../data/snapshots/requests.js';
import { isWithinReach, OUT_OF_REACH } from '../data/snapshots/store.js';
import { hasData, takeSnapshot } from '../data/snapshots/take.js';
import type { Hosting } from '../supervise/hosting.js';

/** How long a snapshot waits for the build before it gives others a turn at the project's data. */
const WAIT_MS = 10_000;

/**
 * Makes the release, and takes a snapshot of the moment before it is launched. The data is copied during the build, so
 * that only what changes meanwhile is left to do after it.
 */
export async function withSnapshotFirst(hosting: Hosting, claim: Claim<string>, make: () => Promise<Candidate>) {
  const { projectId, deploymentId } = claim;
  const unwanted = new AbortController();
  const signal = AbortSignal.any([claim.signal, unwanted.signal]);
  const request = { projectId, deploymentId, signal, reason: 'deployment' } as const;

  const making = make();
  // A static site can alter no data.
  const wanted = making.then(
    ({ release }) => release.services.some(({ site }) => !site),
    () => false,
  );
  const needed = needsSnapshot(hosting, claim);
  const proceed = () => Promise.race([wanted, delay(WAIT_MS, false, { signal })]);
  // Whatever goes wrong with this one, the second try will tell.
  const early = needed
    .then((is) => (is ? takeSnapshot(hosting, { ...request, proceed }) : undefined))
    .catch(() => undefined);
  try {
    const snapshot = (await wanted) && (await needed) && ((await early) ?? (await takeSnapshot(hosting, request)));
    if (snapshot) claim.log(`Took snapshot ${snapshot.number} of the app's data.\n`);
    return await making;
  } finally {
    unwanted.abort();
    await early;
  }
}

async function needsSnapshot(hosting: Hosting, claim: Claim<string>): Promise<boolean> {
  const { projectId, deploymentId, kind, builds } = claim;
  // A rename or a plain restart runs the same code in the same way.
  if (!(builds || kind === 'rollback' || kind === 'restore') || !(await hasData(hosting, projectId))) return false;
  if (!(await isWithinReach(hosting, projectId))) {
    claim.warn({ code: 'no_snapshot', message: `No snapshot was taken before this deployment. ${OUT_OF_REACH}` });
    return false;
  }
  // An earlier try's is the one to keep, as that try may have run half of a migration since.
  const earlier = hosting.database.db.selectFrom('snapshots').select('id').where('project_id', '=', projectId);
  return !(await earlier.where('deployment_id', '=', deploymentId).executeTakeFirst());
}

/** A rollback never touches data, so it says which snapshot would go with it. */
export async function offerSnapshot({ database }: Hosting, claim: Claim<string>): Promise<void> {
  const [snapshot] = await readSnapshots(database, claim.projectId, { deploymentId: claim.deploymentId });
  if (!snapshot) return;
  claim.warn({
    code: 'data_not_rolled_back',
    message: `The app keeps today's data. Snapshot ${snapshot.number} (${snapshot.id}) holds it as it was at ${snapshot.createdAt}, when this release was last live. Restore that only if this release cannot work with today's data: it undoes all that was stored since.`,
  });
}
