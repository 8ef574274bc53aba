import type { Claim } from '../claim/claim.js';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import { followPromotion } from '../runs/schedules.js';
import type { InstanceSpec } from '../runtimes/runtime.js';
import { ready } from '../supervise/instances.js';

// The rows of instances through a deployment. Each step is safe to repeat.

/** The rows come before their instances, or the supervisor would take those for leftovers. */
export async function register({ db }: Queries, claim: Claim<string>, scope: string, specs: InstanceSpec[]) {
  const { projectId: project_id, deploymentId: deployment_id, fence } = claim;
  await db.deleteFrom('instances').where('deployment_id', '=', deployment_id).execute();
  if (specs.length === 0) return;
  const common = { project_id, deployment_id, fence, scope, state: 'starting' } as const;
  await db
    .insertInto('instances')
    .values(specs.map(({ name, service }) => ({ ...common, id: newId('n'), name, service: service.name })))
    .execute();
}

/**
 * The part of a promotion that concerns instances and schedules. Instances that are kept pass to the new deployment, and the new ones become ready.
 * With no row to name them, the rest are drained and stopped.
 */
export async function handOver(
  tx: Queries,
  { projectId, deploymentId }: Claim<string>,
  kept: string[],
  started = new Map<string, string[]>(),
): Promise<void> {
  const { db } = tx;
  // Data that this deployment has put in place is the project's from now on.
  await db.deleteFrom('restores').where('project_id', '=', projectId).execute();
  const ofProject = db.deleteFrom('instances').where('project_id', '=', projectId);
  // An earlier try may have left rows of its own.
  await ofProject
    .where('id', 'not in', ['', ...kept])
    .where((eb) => eb.or([eb('name', 'is', null), eb('name', 'not in', ['', ...started.keys()])]))
    .execute();
  if (kept.length > 0)
    await db.updateTable('instances').set({ deployment_id: deploymentId }).where('id', 'in', kept).execute();
  for (const [name, addresses] of started)
    await db.updateTable('instances').set(ready(tx, addresses)).where('name', '=', name).execute();
  await followPromotion(tx, projectId);
}

/** Deletes the rows that this try registered, unless its promotion committed after all. Returns their instances' names. */
export async function withdraw({ db }: Queries, { deploymentId, fence }: Claim<string>): Promise<(string | null)[]> {
  const rows = await db
    .deleteFrom('instances')
    .where('deployment_id', '=', deploymentId)
    .where('fence', '=', fence)
    .where('ready_at', 'is', null)
    .where('state', '=', 'starting')
    .returning('name')
    .execute();
  return rows.map(({ name }) => name);
}
