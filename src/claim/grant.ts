import { sql } from 'kysely';
import { prepared } from '../database/prepared.js';
import type { DeploymentRow } from '../database/tables/publishing.js';

interface Grant {
  projectId: string;
  deploymentId: string;
  number: number;
  slug: string | null;
  leaseMs: number;
}

/** The conditional update that grants the claim. No row back means that someone else has it. */
export const grantClaim = prepared(({ db, now }, { projectId, deploymentId, number, slug, leaseMs }: Grant) =>
  db
    .updateTable('projects')
    .set((eb) => ({
      claim_id: deploymentId,
      next_id: null,
      owner: null,
      heartbeat_at: null,
      claim_fence: eb('claim_fence', '+', 1),
    }))
    .set({ last_number: number, slug })
    .where('id', '=', projectId)
    // A promoted deployment is never taken over: the next pick up completes it.
    .where(
      sql<boolean>`(claim_id is null or (heartbeat_at < ${now} - ${leaseMs} and claim_id <> coalesce(live_id, '')))`,
    )
    .returning('id'),
);

/** What a deployment is to make live. */
export type Intent = Pick<DeploymentRow, 'kind' | 'source' | 'slug' | 'env' | 'trust' | 'release_id' | 'rollback_of'>;

/** `data` names the data that it puts in place, if any. That is one of its inputs, and so tells it from a plain publish. */
export type IntentWithData = Intent & { data?: string };

export const insertDeployment = prepared(
  (
    { db, now },
    row: Intent & Pick<DeploymentRow, 'id' | 'project_id' | 'number' | 'inputs' | 'started_by' | 'options'>,
  ) =>
    db
      .insertInto('deployments')
      .values({ ...row, status: 'queued', created_at: now })
      .returningAll(),
);
