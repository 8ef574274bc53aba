import type { Queries } from '../database/database.js';
import type { LeaseTerms } from '../database/lease.js';
import type { OutboxRow } from '../database/tables/notifications.js';

/** A sender that is silent this long has its message taken by another. */
const LEASE_MS = 60_000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 3_600_000;
const GIVE_UP_MS = 3 * 86_400_000;

/** Takes the message that has been due longest, leaving out destinations that the caller is busy with. */
export async function takeMessage({ db, now, fromNow }: Queries, busy: string[]): Promise<OutboxRow | undefined> {
  for (;;) {
    const first = await db
      .selectFrom('outbox')
      .select(['id', 'attempts', 'due_at', now.as('now')])
      .$if(busy.length > 0, (query) => query.where('destination', 'not in', busy))
      .orderBy('due_at')
      .limit(1)
      .executeTakeFirst();
    if (!first || first.due_at > first.now) return undefined;
    const taken = await db
      .updateTable('outbox')
      .set({ attempts: first.attempts + 1, due_at: fromNow(LEASE_MS) })
      .where('id', '=', first.id)
      .where('attempts', '=', first.attempts)
      .returningAll()
      .executeTakeFirst();
    if (taken) return taken;
  }
}

/** The lease that `takeMessage` gave. Every taking counts an attempt, so the count tells whose the message is. */
export function leaseOn({ db, fromNow }: Queries, { id, attempts }: OutboxRow): LeaseTerms {
  const renewal = db
    .updateTable('outbox')
    .set({ due_at: fromNow(LEASE_MS) })
    .where('id', '=', id)
    .where('attempts', '=', attempts);
  return { lengthMs: LEASE_MS, renew: async () => (await renewal.executeTakeFirstOrThrow()).numUpdatedRows > 0 };
}

export async function removeMessage({ db }: Queries, { id }: OutboxRow): Promise<void> {
  await db.deleteFrom('outbox').where('id', '=', id).execute();
}

/** Sets the time of a failed message's next try. One that has failed for three days is removed instead: false. */
export async function retryLater(queries: Queries, message: OutboxRow): Promise<boolean> {
  if (message.due_at - message.created_at > GIVE_UP_MS) {
    await removeMessage(queries, message);
    return false;
  }
  const wait = Math.min(FIRST_RETRY_MS * 2 ** (message.attempts - 1), LONGEST_RETRY_MS);
  await queries.db
    .updateTable('outbox')
    .set({ due_at: queries.fromNow(wait * (1 - Math.random() / 4)) })
    .where('id', '=', message.id)
    .where('attempts', '=', message.attempts)
    .execute();
  return true;
}
