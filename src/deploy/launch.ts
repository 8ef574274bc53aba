import type { Candidate } from '../build/build-release.js';
import type { Claim } from '../claim/claim.js';
import type { ReleasedService } from '../releases/release.js';
import type { Deployed } from '../supervise/deployed.js';
import type { Hosting } from '../supervise/hosting.js';
import type { Retirement } from '../supervise/retirement.js';
import { changesOf } from './changes.js';
import { checkPages } from './check-pages.js';
import { holdVisitors } from './live-files.js';
import { rehearse } from './rehearse.js';
import { Rollout } from './rollout.js';
import { handOver } from './rows.js';

/**
 * Starts the services that have changed, and promotes the release once all are ready. If anything fails first, the
 * live release serves on, and what made way for the new one is started again.
 */
export async function launch(
  hosting: Hosting,
  retirement: Retirement,
  claim: Claim<string>,
  { release, record }: Candidate,
  live: Deployed | undefined,
): Promise<void> {
  const { deploymentId, projectId, slug, trust, env } = claim;
  const next = { deploymentId, projectId, slug, trust, env, release };
  const changes = await changesOf(hosting, claim, next, live);
  const { kept, toStart, toPrepare, outgoing } = changes;
  if (toStart.length + toPrepare.length === 0) {
    await checkPages(hosting, claim, release, live);
    return claim.promote(release.id, async (tx) => {
      await record?.(tx);
      await handOver(tx, claim, kept);
    });
  }

  const rollout = new Rollout(hosting, retirement, claim, next, changes);
  const ofType = (type: ReleasedService['type']) => toStart.filter((service) => service.type === type);
  const makeWayForData = () => rollout.makeWayForData(live, outgoing, [...toStart, ...toPrepare]);
  let letThrough: (() => Promise<void>) | undefined;
  const hasSuccessor = ({ name }: ReleasedService) => toStart.some((service) => service.name === name);
  try {
    await rollout.register(record);
    // While the live app still serves, unless the release commands may need a private service that is yet to start.
    const tryOut = () => rehearse(hosting, claim, { next, live }, toPrepare);
    const early = ofType('private').length === 0 ? await tryOut() : undefined;
    await makeWayForData();

    // The others, and their release commands, may need the private services.
    await rollout.makeWay(
      outgoing.filter((service) => service.type === 'private' && hasSuccessor(service)),
      ofType('private'),
    );
    await rollout.start(ofType('private').filter((service) => !rollout.waitsForJob(service)));
    const { undo } = early ?? (await tryOut());
    for (const service of toPrepare) {
      await rollout.runReleaseCommand(service).catch(async (error) => {
        await undo?.();
        throw error;
      });
    }
    // A release command may have made the folder's first data.
    if (toPrepare.length > 0) await makeWayForData();
    await rollout.start(ofType('private'));
    await rollout.start(ofType('web'));
    await checkPages(hosting, claim, release, live, rollout.addressesByService());
    const unshared = await rollout.withUnsharedFiles(ofType('web'));
    if (unshared.length > 0) {
      await rollout.takeBack(unshared, () => true);
      await makeWayForData();
      await rollout.start(unshared);
    }

    // Workers come last, so that the old ones are stopped only for a release that is otherwise sound.
    if (ofType('worker').length > 0) {
      await rollout.makeWay(
        outgoing.filter(({ type }) => type === 'worker'),
        ofType('worker'),
      );
      await rollout.start(ofType('worker'));
    }

    await rollout.confirmRunning();
    // A version that ran beside the new one may have written its first file meanwhile.
    letThrough = await holdVisitors(hosting, claim, rollout.stillRunning(outgoing));
    if (rollout.stillRunning(outgoing).length > 0 && (await makeWayForData())) {
      await rollout.takeBack([...ofType('web'), ...ofType('worker')], ({ type }) => type !== 'web');
      await rollout.start(ofType('web'));
      await checkPages(hosting, claim, release, live, rollout.addressesByService());
      await rollout.start(ofType('worker'));
    }
    await claim.promote(release.id, (tx) => handOver(tx, claim, kept, rollout.addresses));
  } catch (error) {
    await letThrough?.();
    await rollout.withdraw();
    throw error;
  }
}
