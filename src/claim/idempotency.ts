import { isFinal } from '../contract/statuses.js';
import type { Queries } from '../database/database.js';
import { prepared } from '../database/prepared.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import type { Tables } from '../database/tables.js';
import { ShiponceError } from '../errors/error.js';
import { readDeployment } from '../projects/deployment-views.js';
import type { ProjectRef } from '../projects/rows.js';
import { isOrWasNamed } from '../projects/tombstone.js';
import type { Outcome } from './outcome.js';
import type { Publishing } from './publishing.js';

/** A client's key for one user action, with a digest of what it asked for. */
export interface Keyed {
  key: string;
  request: string;
}

const readKey = prepared(({ db }, { accountId, project, key }: ProjectRef & { key: string }) =>
  db
    .selectFrom('idempotency_keys')
    .innerJoin('projects', 'projects.id', 'idempotency_keys.project_id')
    .select(['request', 'deployment_id', 'outcome', 'claim_id', 'next_id'])
    .where('key', '=', key)
    .where('account_id', '=', accountId)
    .where(isOrWasNamed(project)),
);

const insertKey = prepared(({ db, now }, row: Omit<Tables['idempotency_keys'], 'created_at'>) =>
  db.insertInto('idempotency_keys').values({ ...row, created_at: now }),
);

/** The answer to a retry: the deployment that the first try got, as it is now. Its project may have been deleted since. */
export async function recall(
  { urlOf }: Publishing,
  queries: Queries,
  { accountId, project }: ProjectRef,
  { key, request }: Keyed,
): Promise<Outcome | undefined> {
  const [first] = await readKey(queries, { accountId, project, key });
  if (!first) return undefined;
  if (first.request !== request) {
    throw new ShiponceError(
      'idempotency_key_reused',
      'This Idempotency-Key was sent before with another request. Send a new key for each new action.',
    );
  }
  const deployment = await readDeployment(queries, first.deployment_id, urlOf);
  if (first.outcome === 'busy' && !isFinal(deployment.status))
    return { outcome: 'busy', deploymentId: deployment.id, sameInputs: true };
  if (first.outcome === 'alreadyLive' && deployment.live) return { outcome: 'alreadyLive', deployment };
  if (first.claim_id && first.next_id === deployment.id)
    return { outcome: 'accepted', deployment, behind: first.claim_id };
  return { outcome: 'accepted', deployment };
}

/** Records every answer that names a deployment of these inputs, so that a late retry cannot replace newer files. */
export async function remember(tx: Queries, project: ProjectRow, keyed: Keyed, answer: Outcome): Promise<void> {
  if (answer.outcome === 'busy' && !answer.sameInputs) return;
  const deployment_id = answer.outcome === 'busy' ? answer.deploymentId : answer.deployment.id;
  await insertKey(tx, { ...keyed, project_id: project.id, deployment_id, outcome: answer.outcome });
}
