import { randomBytes } from 'node:crypto';
import type { Config } from '../config/config.js';
import type { Webhook, WebhookBody } from '../contract/webhooks.js';
import type { Database, Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import { lockAccount } from '../database/lock-account.js';
import type { WebhookRow } from '../database/tables/notifications.js';
import { ShiponceError } from '../errors/error.js';
import type { Keyring } from '../secrets/keyring.js';
import { permittedAddresses } from './post-webhook.js';

const WEBHOOKS_PER_ACCOUNT = 20;

export interface WebhookDeps {
  database: Database;
  keyring: Keyring;
  config: Config;
}

export async function addWebhook({ database, keyring, config }: WebhookDeps, accountId: string, body: WebhookBody) {
  const url = new URL(body.url);
  if (url.username || url.password) {
    throw new ShiponceError(
      'webhook_refused',
      'Take the user and password out of the URL, and verify the signature instead.',
    );
  }
  // This only tells the user early: each delivery checks again, and a name may not resolve yet.
  await permittedAddresses(url, { privateRanges: config.webhookPrivateRanges }).catch((error) => {
    if (error instanceof ShiponceError) throw error;
  });
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  const row = await database.transaction(async (tx) => {
    await lockAccount(tx, accountId);
    if ((await listWebhooks(tx, accountId)).length >= WEBHOOKS_PER_ACCOUNT) {
      throw new ShiponceError(
        'too_many_webhooks',
        `An account may have ${WEBHOOKS_PER_ACCOUNT} webhooks. Remove one first. A webhook with no project reports them all.`,
      );
    }
    return tx.db
      .insertInto('webhooks')
      .values({
        id: newId('wh'),
        account_id: accountId,
        project: body.project ?? null,
        url: url.href,
        secret: keyring.seal(secret),
        created_at: tx.now,
      })
      .returningAll()
      .executeTakeFirstOrThrow();
  });
  return { webhook: viewOf(row), secret };
}

export async function listWebhooks({ db }: Queries, accountId: string): Promise<Webhook[]> {
  const rows = await db
    .selectFrom('webhooks')
    .selectAll()
    .where('account_id', '=', accountId)
    .orderBy('created_at')
    .execute();
  return rows.map(viewOf);
}

export async function removeWebhook({ db }: Queries, accountId: string, id: string): Promise<void> {
  const removed = await db
    .deleteFrom('webhooks')
    .where('id', '=', id)
    .where('account_id', '=', accountId)
    .executeTakeFirst();
  if (!removed.numDeletedRows)
    throw new ShiponceError('not_found', 'There is no such webhook. List them to see their ids.');
  await db.deleteFrom('outbox').where('destination', '=', id).execute();
}

export const findWebhook = ({ db }: Queries, id: string) =>
  db.selectFrom('webhooks').selectAll().where('id', '=', id).executeTakeFirst();

export async function recordWebhookError({ db }: Queries, id: string, error: string | null): Promise<void> {
  await db
    .updateTable('webhooks')
    .set({ last_error: error })
    .where('id', '=', id)
    .where('last_error', 'is distinct from', error)
    .execute();
}

const viewOf = (row: WebhookRow): Webhook => ({
  id: row.id,
  url: row.url,
  project: row.project,
  lastError: row.last_error,
  createdAt: new Date(row.created_at).toISOString(),
});
