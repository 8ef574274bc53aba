import type { Deployment } from '../contract/deployments.js';
import { FINAL_STATUSES } from '../contract/statuses.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { freeUnusedSlugs } from '../projects/slugs.js';
import { bury } from '../projects/tombstone.js';
import type { Publishing } from './publishing.js';

export type Ending =
  | { status: 'succeeded' | 'cancelled' }
  | { status: 'failed'; error: NonNullable<Deployment['error']> }
  | { status: 'superseded'; by: string };

/** Writes a final status. The caller holds the project's lock, and its row no longer waits on this deployment. */
export async function conclude(publishing: Publishing, tx: Queries, project: ProjectRow, id: string, ending: Ending) {
  const deployment = await tx.db
    .updateTable('deployments')
    .set({
      status: ending.status,
      finished_at: tx.now,
      ...(ending.status !== 'succeeded' && { release_id: null, env: null }),
      ...(ending.status === 'failed' && { error: JSON.stringify(ending.error) }),
      ...(ending.status === 'superseded' && { superseded_by: ending.by }),
    })
    .where('id', '=', id)
    .where('status', 'not in', FINAL_STATUSES)
    .returningAll()
    .executeTakeFirstOrThrow();
  await publishing.onFinal?.(tx, project, deployment);
  if (deployment.kind === 'delete' && ending.status === 'succeeded') await bury(tx, project);
  await freeUnusedSlugs(tx, project.id);
  tx.announce('deployment', id);
  if (ending.status !== 'succeeded') tx.announce('claim', id);
}

/** Ends the deployment that holds the claim, and passes the claim to the follow-up if there is one. */
export async function finish(publishing: Publishing, tx: Queries, project: ProjectRow, id: string, ending: Ending) {
  await tx.db
    .updateTable('projects')
    .set((eb) => ({
      claim_id: eb.ref('next_id'),
      next_id: null,
      owner: null,
      heartbeat_at: null,
      claim_fence: eb('claim_fence', '+', 1),
    }))
    .where('id', '=', project.id)
    .execute();
  await conclude(publishing, tx, project, id, ending);
  tx.announce('work');
}
