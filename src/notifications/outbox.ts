import { sql } from 'kysely';
import type { Config } from '../config/config.js';
import { appUrl } from '../config/public-url.js';
import type { WebhookEvent } from '../contract/webhooks.js';
import type { Queries } from '../database/database.js';
import { EMAIL } from '../database/tables/notifications.js';
import type { DeploymentRow, ProjectRow } from '../database/tables/publishing.js';
import { toDeployment } from '../projects/deployment-views.js';
import { failureEmail } from './failure-email.js';
import type { Email } from './mailer.js';

/** The step that writes a final status's webhooks and email, for the transaction that sets that status. */
export function enqueueNotifications({ config }: { config: Config }) {
  return async (tx: Queries, project: ProjectRow, deployment: DeploymentRow): Promise<void> => {
    const view = toDeployment(deployment, project, (slug, isPreview) => appUrl(config, slug, isPreview));
    const event = { type: `deployment.${view.status}`, timestamp: view.finishedAt, data: { deployment: view } };
    await enqueueEvent(tx, project, deployment.id, event as WebhookEvent);
    const email =
      deployment.status === 'failed' && config.smtpUrl && (await failureEmail(tx, config, project, deployment));
    if (email) await enqueueEmail(tx, deployment.id, email);
  };
}

/** `id` is the message's own, such as that of the deployment, run or incident which it is about. */
export async function enqueueEmail({ db, now, announce }: Queries, id: string, email: Email): Promise<void> {
  await db
    .insertInto('outbox')
    .values({ id, destination: EMAIL, payload: JSON.stringify(email), due_at: now, created_at: now })
    .execute();
  announce('outbox');
}

/** One statement, however many webhooks there are: every publish waits for it. */
export async function enqueueEvent(
  { db, now, announce }: Queries,
  project: ProjectRow,
  id: string,
  event: WebhookEvent,
) {
  const { numInsertedOrUpdatedRows } = await db
    .insertInto('outbox')
    .columns(['id', 'destination', 'payload', 'due_at', 'created_at'])
    .expression(
      db
        .selectFrom('webhooks')
        .select((eb) => [
          sql`${id} || '-' || id`.as('id'),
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
