import { LRUCache } from 'lru-cache';
import type { Queries } from '../database/database.js';

const MINUTE_MS = 60_000;
/** A minute's allowance is handed out in this many batches, and each costs one write. */
const BATCHES = 50;

/** What this process holds of one account's allowance. */
interface Share {
  left: number;
  /** By `performance.now()`. Until then the database is known to have nothing to give. */
  emptyUntil: number;
  drawing?: Promise<void>;
}

/**
 * A token bucket for each account, shared by all processes. It lives in the account's row, holds one minute's allowance
 * and refills evenly. A process draws a batch from it and spends that from memory.
 */
export class RateLimit {
  readonly #shares = new LRUCache<string, Share>({ max: 20_000, memoMethod: () => ({ left: 0, emptyUntil: 0 }) });

  constructor(private readonly database: Queries) {}

  /** Spends one request and gives 0, or gives the seconds to wait. */
  async spend(accountId: string, perMinute: number): Promise<number> {
    const share = this.#shares.memo(`${accountId} ${perMinute}`);
    while (share.left === 0) {
      const waitMs = share.emptyUntil - performance.now();
      if (waitMs > 0) return Math.ceil(waitMs / 1000);
      share.drawing ??= this.#draw(share, accountId, perMinute).finally(() => {
        share.drawing = undefined;
      });
      await share.drawing;
    }
    share.left--;
    return 0;
  }

  async #draw(share: Share, accountId: string, perMinute: number): Promise<void> {
    const { db, now, fromNow } = this.database;
    const batch = Math.ceil(perMinute / BATCHES);
    const requestMs = Math.floor(MINUTE_MS / perMinute);
    const batchMs = Math.floor((batch * MINUTE_MS) / perMinute);
    const { numUpdatedRows } = await db
      .updateTable('accounts')
      .set((eb) => ({
        requests_spent_until: eb
          .case()
          .when('requests_spent_until', '<', fromNow(-MINUTE_MS))
          .then(fromNow(batchMs - MINUTE_MS))
          .else(eb('requests_spent_until', '+', batchMs))
          .end(),
      }))
      .where('id', '=', accountId)
      .where('requests_spent_until', '<=', fromNow(-requestMs))
      .executeTakeFirst();
    if (numUpdatedRows > 0n) {
      share.left = batch;
      return;
    }
    const row = await db
      .selectFrom('accounts')
      .select(['requests_spent_until', now.as('now')])
      .where('id', '=', accountId)
      .executeTakeFirstOrThrow();
    share.emptyUntil = performance.now() + row.requests_spent_until + requestMs - row.now;
  }
}
