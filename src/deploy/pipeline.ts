import { buildRelease, type Candidate } from '../build/build-release.js';
import type { Claim } from '../claim/claim.js';
import type { Warning } from '../contract/warnings.js';
import { freshWrites } from '../data/files/collect.js';
import { deleteWriters } from '../data/files/writers.js';
import { removeSnapshots } from '../data/snapshots/retention.js';
import { removeVolumes } from '../data/volumes.js';
import { ShiponceError } from '../errors/error.js';
import { type Release, readRelease } from '../releases/release.js';
import { waitForGateways } from '../routing/acknowledgements.js';
import { clearRuns } from '../runs/clear.js';
import { readDeployed } from '../supervise/deployed.js';
import type { Hosting } from '../supervise/hosting.js';
import { readWorkInUse } from '../supervise/in-use.js';
import type { Retirement } from '../supervise/retirement.js';
import { refuseDroppedServices } from './dropped-services.js';
import { putUploadInPlace } from './import-database.js';
import { launch } from './launch.js';
import { refuseFreshData } from './live-files.js';
import { prepareCopy, replaceData, undoReplacement } from './replace-data.js';
import { handOver } from './rows.js';
import { offerSnapshot, withSnapshotFirst } from './snapshot-first.js';

const GATEWAYS_BEHIND = 'gateways_behind';
/** Warnings that tell of one deployment, and not of its release. */
const OF_THE_MOMENT = [GATEWAYS_BEHIND, 'app_files_kept', 'files_not_kept'];

/** The way of one deployment. Replaced instances drain afterwards, so that they hold up no publish. */
export async function deploy(hosting: Hosting, retirement: Retirement, claim: Claim<string>): Promise<void> {
  const { database, runtime } = hosting;
  // A dead owner's build may still be running.
  if (claim.try > 1) await runtime.running.endStrays(() => readWorkInUse(database));

  // The deployment before this one may have ended in the middle of a restore.
  if (claim.kind !== 'delete')
    await undoReplacement(hosting, retirement, { projectId: claim.projectId, signal: claim.signal });

  if (!claim.promoted && claim.source === null) {
    if (claim.kind === 'delete' && !claim.options.deleteVolume) await refuseFreshData(hosting, claim);
    await claim.promote(undefined, (tx) => handOver(tx, claim, []));
  } else if (!claim.promoted && claim.source !== null) {
    await release(hosting, retirement, claim, claim.source);
  }

  const behind = await waitForGateways(database, claim.signal);
  if (behind.length > 0) {
    claim.warn({
      code: GATEWAYS_BEHIND,
      message: `These gateways have not switched, and their visitors get the earlier version until they do: ${behind.join(', ')}. Check that they run and can reach the database.`,
    });
  }

  if (claim.kind === 'delete') {
    await clearRuns(hosting, claim, 'all');
    await claim.write((tx) => deleteWriters(tx, claim.projectId));
    await retirement.retireAtOnce(claim.projectId, claim.signal);
    await removeSnapshots(hosting, claim.projectId, claim.signal);
    await hosting.databases.remove(claim.projectId);
    await removeVolumes(database, runtime.volumes, claim.projectId);
  }
}

async function release(hosting: Hosting, retirement: Retirement, claim: Claim<string>, source: string): Promise<void> {
  const { projectId, signal, kind, options } = claim;
  const live = await readDeployed(hosting.database, hosting.publishing.keyring, claim.replaces);
  await refuseDroppedServices(hosting, claim, live);
  // A container's first diff is slow, so it is begun beside the build. The look that counts reports any failure.
  if (live && hosting.runtime.name !== 'process') freshWrites(hosting, projectId).catch(() => {});
  const make = async () => (await reuse(hosting, claim)) ?? (await build(hosting, claim, source, live?.release));
  if (!options.snapshotId && !options.copyData && !options.uploadId) {
    if (kind === 'rollback') await offerSnapshot(hosting, claim);
    return launch(hosting, retirement, claim, await withSnapshotFirst(hosting, claim, make), live);
  }

  if (options.copyData) await prepareCopy(claim);
  const candidate = await make();
  try {
    if (options.uploadId) await putUploadInPlace(hosting, retirement, claim, options.uploadId);
    else await replaceData(hosting, retirement, claim);
    await launch(hosting, retirement, claim, candidate, live);
  } catch (error) {
    // So that the data is back by the time the failure is told. Otherwise the orchestrator's chores see to it.
    if (!signal.aborted)
      await undoReplacement(hosting, retirement, { projectId, signal, givingUp: claim }).catch(() => {});
    throw error;
  }
}

/** The release that a rollback names or an earlier try built, if it can still run here. */
async function reuse(hosting: Hosting, claim: Claim<string>): Promise<Candidate | undefined> {
  const release = await readRelease(hosting.database, claim.release);
  const obstacle = release && (await obstacleTo(hosting, release));
  if (obstacle) claim.log(`${obstacle}, so it is built again for ${hosting.runtime.name}.\n`);
  if (!release || obstacle) return undefined;

  const { warnings } = await hosting.database.db
    .selectFrom('deployments')
    .select('warnings')
    .where('project_id', '=', claim.projectId)
    .where('release_id', '=', release.id)
    .orderBy('number')
    .executeTakeFirstOrThrow();
  // What was wrong with the release when it was made is wrong with it still.
  for (const warning of JSON.parse(warnings) as Warning[])
    if (!OF_THE_MOMENT.includes(warning.code)) claim.warn(warning);
  return { release };
}

async function obstacleTo({ runtime }: Hosting, { services }: Release): Promise<string | undefined> {
  for (const { artifact } of services.filter(({ site }) => !site)) {
    if (artifact.runtime !== runtime.name) return `This release was built for the ${artifact.runtime} runtime`;
    if (!(await runtime.artifacts.has(artifact.location))) return 'What was built for this release is gone';
  }
  return undefined;
}

async function build(hosting: Hosting, claim: Claim<string>, source: string, live: Release | undefined) {
  const { keyring, limitsOf } = hosting.publishing;
  const seconds = (await limitsOf?.(claim.accountId))?.buildSeconds;
  const overdue = new AbortController();
  const timer = seconds ? setTimeout(() => overdue.abort(), Math.min(seconds * 1000, 2 ** 31 - 1)) : undefined;
  const signal = AbortSignal.any([claim.signal, overdue.signal]);
  try {
    return await buildRelease({ ...hosting, keyring, claim, signal, live }, source);
  } catch (error) {
    if (!overdue.signal.aborted) throw error;
    throw new ShiponceError(
      'build_timed_out',
      `The build was stopped after ${seconds} s, this account's limit. Make it faster, or ask the operator for more time.\n\nLast output:\n${claim.lastOutput()}`,
    );
  } finally {
    clearTimeout(timer);
  }
}
