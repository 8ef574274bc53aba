import { setTimeout as delay } from 'node:timers/promises';
import type { Claim } from '../claim/claim.js';
import { ShiponceError } from '../errors/error.js';
import { markRouteChanged } from '../routing/changes.js';
import type { Hosting } from '../supervise/hosting.js';
import { stopped } from '../supervise/instances.js';

/** How long a restart that is under way may take to appear in the runtime. */
const APPEAR_MS = 10_000;

/**
 * Takes the names off live services' rows, so that their instances can be retired. Gateways hold their visitors, and
 * the supervisor starts them again unless the new release is promoted.
 */
export async function pauseLive({ runtime }: Hosting, claim: Claim<string>, services: string[]): Promise<void> {
  if (services.length === 0) return;
  const restarting = new Set<string>();
  await claim.write(async (tx, { id, live_id }) => {
    const live = await tx.db
      .selectFrom('instances')
      .select(['id', 'name', 'state'])
      .where('deployment_id', '=', live_id)
      .where('service', 'in', services)
      .execute();
    for (const { id, name, state } of live) {
      if (state === 'starting' && name) restarting.add(name);
      await tx.db.updateTable('instances').set(stopped('paused')).where('id', '=', id).execute();
    }
    await markRouteChanged(tx, id);
  });
  const deadline = performance.now() + APPEAR_MS;
  for (const name of restarting) {
    while (performance.now() < deadline && !(await runtime.running.inspect(name)))
      await delay(100, undefined, { signal: claim.signal });
  }
}

/** The service whose earlier instance holds the port that a start failed for want of, if one of the project's does. */
export async function holderOfPort({ runtime }: Hosting, claim: Claim<string>, error: unknown) {
  const port = error instanceof ShiponceError && error.extra.takenPort;
  if (!port || runtime.name !== 'process') return undefined;
  for (const { name, projectId, service, running } of await runtime.running.list()) {
    if (projectId !== claim.projectId || !running || name.startsWith(`${claim.deploymentId}-${claim.fence}-`)) continue;
    if ((await runtime.running.listeners(name)).some(({ bound }) => bound.endsWith(`:${port}`))) return service;
  }
  return undefined;
}
