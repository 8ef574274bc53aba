import { setTimeout as delay } from 'node:timers/promises';
import type { Claim } from '../claim/claim.js';
import type { Release } from '../contract/release.js';
import { ShiponceError } from '../errors/error.js';
import { markRouteChanged } from '../routing/changes.js';
import type { Hosting } from '../supervise/hosting.js';
import { stopped } from '../supervise/instances.js';
import type { Retirement } from '../supervise/retirement.js';

/** How long a restart that is under way may take to appear in the runtime. */
const APPEAR_MS = 10_000;

/**
 * Stops the live instance, for an app that cannot overlap with itself. Gateways hold its visitors, and the supervisor
 * starts it again unless the new one is promoted.
 */
export async function makeWay(
  { runtime }: Hosting,
  retirement: Retirement,
  claim: Claim<Release>,
  release: Release,
): Promise<void> {
  let restarting: string | null | undefined;
  await claim.built(release, async (tx, { id, live_id }) => {
    const live = await tx.db
      .selectFrom('instances')
      .select(['name', 'state'])
      .where('deployment_id', '=', live_id)
      .executeTakeFirst();
    if (live?.state === 'starting') restarting = live.name;
    await tx.db
      .updateTable('instances')
      .set(stopped('paused'))
      .where('project_id', '=', id)
      .where('deployment_id', '<>', claim.deploymentId)
      .execute();
    await markRouteChanged(tx, id);
  });
  const deadline = performance.now() + APPEAR_MS;
  while (restarting && performance.now() < deadline && !(await runtime.running.inspect(restarting))) {
    await delay(100, undefined, { signal: claim.signal });
  }
  await retirement.retireAtOnce(claim.projectId, claim.signal);
}

/** Whether a start failed for want of a port that one of the project's own instances holds. */
export async function wantsOwnPort({ runtime }: Hosting, projectId: string, error: unknown): Promise<boolean> {
  const port = error instanceof ShiponceError && error.extra.takenPort;
  if (!port || runtime.name !== 'process') return false;
  const own = (await runtime.running.list()).filter((instance) => instance.projectId === projectId && instance.running);
  const listeners = await Promise.all(own.map(({ name }) => runtime.running.listeners(name)));
  return listeners.flat().some(({ bound }) => bound.endsWith(`:${port}`));
}
