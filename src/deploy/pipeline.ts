import { buildRelease } from '../build/build-release.js';
import type { Claim } from '../claim/claim.js';
import type { Release } from '../contract/release.js';
import { ShiponceError } from '../errors/error.js';
import { waitForGateways } from '../routing/acknowledgements.js';
import type { Hosting } from '../supervise/hosting.js';
import { readInUse } from '../supervise/in-use.js';
import { forgetReplaced } from '../supervise/instances.js';
import type { Retirement } from '../supervise/retirement.js';
import { launch, withLastOutput, workOf } from './launch.js';

/** The way of one deployment. The old instance drains afterwards, so that it holds up no publish. */
export async function deploy(hosting: Hosting, retirement: Retirement, claim: Claim<Release>): Promise<void> {
  const { database, runtime } = hosting;
  // A dead owner's build or release command may still be running.
  if (claim.try > 1) await runtime.artifacts.sweep(() => readInUse(database));

  if (!claim.promoted) {
    const release = await releaseFor(hosting, claim);
    if (release?.type === 'server') await launch(hosting, retirement, claim, release);
    else await claim.promote(release, (tx) => forgetReplaced(tx, claim));
  }
  await waitForGateways(database, claim.signal);

  if (claim.kind === 'delete') {
    await retirement.retireAtOnce(claim.projectId, claim.signal);
    await runtime.volumes.remove({ id: claim.projectId, projectId: claim.projectId });
  }
}

async function releaseFor(hosting: Hosting, claim: Claim<Release>): Promise<Release | undefined> {
  const { release, source } = claim;
  if (source === null) return undefined;
  if (release === null) return build(hosting, claim, source);
  if (release.type === 'static' || release.runtime === hosting.runtime.name) return release;
  claim.log(
    `This release was built for the ${release.runtime} runtime, so it is built again for ${hosting.runtime.name}.\n`,
  );
  return build(hosting, claim, source);
}

async function build(
  { publishing, sources, runtime }: Hosting,
  claim: Claim<Release>,
  source: string,
): Promise<Release> {
  const seconds = (await publishing.limitsOf?.(claim.accountId))?.buildSeconds;
  const overdue = new AbortController();
  const timer = seconds ? setTimeout(() => overdue.abort(), Math.min(seconds * 1000, 2 ** 31 - 1)) : undefined;
  const signal = AbortSignal.any([claim.signal, overdue.signal]);
  try {
    return await buildRelease(
      { sources, runtime },
      { ...workOf(claim), accountId: claim.accountId, source, log: claim.log, warn: claim.warn, signal },
    );
  } catch (error) {
    const message = `The build was stopped after ${seconds} s, this account's limit. Make it faster, or ask the operator for more time.`;
    throw withLastOutput(overdue.signal.aborted ? new ShiponceError('build_timed_out', message) : error, claim);
  } finally {
    clearTimeout(timer);
  }
}
