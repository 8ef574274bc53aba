import { sql } from 'kysely';
import type { Config } from '../config/config.js';
import { appUrl } from '../config/public-url.js';
import type { Deployment } from '../contract/deployments.js';
import type { WebhookEvent } from '../contract/webhooks.js';
import type { Queries } from '../database/database.js';
import { EMAIL } from '../database/tables/notifications.js';
import type { DeploymentRow, ProjectRow } from '../database/tables/publishing.js';
import { toDeployment } from '../projects/deployment-views.js';
import { failureEmail } from './failure-email.js';

/** The step that writes a final status's webhooks and email, for the transaction that sets that status. */
export function enqueueNotifications({ config }: { config: Config }) {
  return async (tx: Queries, project: ProjectRow, deployment: DeploymentRow): Promise<void> => {
    await enqueueWebhooks(
      tx,
      project,
      toDeployment(deployment, project, (slug, isPreview) => appUrl(config, slug, isPreview)),
    );
    const email =
      deployment.status === 'failed' && config.smtpUrl && (await failureEmail(tx, config, project, deployment));
    if (!email) return;
    await tx.db
      .insertInto('outbox')
      .values({
        id: deployment.id,
        destination: EMAIL,
        payload: JSON.stringify(email),
        due_at: tx.now,
        created_at: tx.now,
      })
      .execute();
    tx.announce('outbox');
  };
}

/** One statement, however many webhooks there are: every publish waits for it. */
async function enqueueWebhooks({ db, now, announce }: Queries, project: ProjectRow, deployment: Deployment) {
  const type = `deployment.${deployment.status}`;
  const event = { type, timestamp: deployment.finishedAt, data: { deployment } } as WebhookEvent;
  const { numInsertedOrUpdatedRows } = await db
    .insertInto('outbox')
    .columns(['id', 'destination', 'payload', 'due_at', 'created_at'])
    .expression(
      db
        .selectFrom('webhooks')
        .select((eb) => [
          sql`${deployment.id} || '-' || id`.as('id'),
          'id as destination',
          eb.val(JSON.stringify(event)).as('payload'),
          now.as('due_at'),
          now.as('created_at'),
        ])
        .where('account_id', '=', project.account_id)
        .where((eb) => eb.or([eb('project', 'is', null), eb('project', '=', project.name)])),
    )
    .executeTakeFirstOrThrow();
  if (numInsertedOrUpdatedRows) announce('outbox');
}
