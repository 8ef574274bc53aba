import { type Config, variableOf } from '../config/config.js';
import type { Database } from '../database/database.js';
import { lockAccount } from '../database/lock-account.js';
import { ADMIN_ACCOUNT } from '../database/tables/accounts.js';
import type { DueHost } from './due.js';

const HOUR_MS = 3_600_000;

/** The periods over which Let's Encrypt limits new names under one domain, and orders by one ACME account. */
const SHARES = {
  slug: { setting: 'acmeAccountSlugs', periodMs: 168 * HOUR_MS, what: 'new slugs in a week' },
  domain: { setting: 'acmeAccountOrders', periodMs: 3 * HOUR_MS, what: 'orders for new domains in three hours' },
} as const;

/**
 * All accounts draw on the same limits at the authority, so each has a share of them. This counts an order against its
 * account's share, or says why and for how long the order must wait. Renewals are outside those limits.
 */
export async function chargeShare(
  { database, config }: { database: Database; config: Config },
  { accountId, kind, expiresAt }: DueHost,
  failures: number,
): Promise<{ reason: string; waitMs: number } | undefined> {
  // A slug is counted once: if its order fails, that is not its account's doing.
  if (accountId === ADMIN_ACCOUNT || expiresAt !== null || (kind === 'slug' && failures > 0)) return undefined;
  const { setting, periodMs, what } = SHARES[kind];
  return database.transaction(async (tx) => {
    const { db, now, fromNow } = tx;
    await lockAccount(tx, accountId);
    await db
      .deleteFrom('certificate_charges')
      .where('account_id', '=', accountId)
      .where('expires_at', '<=', now)
      .execute();
    const charges = await db
      .selectFrom('certificate_charges')
      .select(['expires_at', now.as('now')])
      .where('account_id', '=', accountId)
      .where('kind', '=', kind)
      .orderBy('expires_at', 'desc')
      .execute();
    const blocking = charges[config[setting] - 1];
    if (blocking) {
      const reason = `This account has had its ${config[setting]} ${what}, so the certificate waits until ${new Date(blocking.expires_at).toISOString()}. The operator can raise ${variableOf(setting)}.`;
      // It is looked at again sooner, in case the operator does.
      return { reason, waitMs: Math.min(blocking.expires_at - blocking.now, HOUR_MS) };
    }
    await db
      .insertInto('certificate_charges')
      .values({ account_id: accountId, kind, expires_at: fromNow(periodMs) })
      .execute();
    return undefined;
  });
}
