import type { Updateable } from 'kysely';
import type { Config } from '../config/config.js';
import type { Database, Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { Tables } from '../database/tables.js';

/** The right to ask for one host's certificate. It lasts while it is renewed, and guards every write. */
export interface Order {
  id: string;
  host: string;
  /** Orders that failed in a row before this one. */
  failures: number;
}

type Changes = Updateable<Tables['certificates']>;

export const usesAcme = (config: Config) => config.httpsPort !== undefined && config.acmeEmail !== undefined;

/** One conditional write grants it, so of any number of processes one orders. */
export async function takeOrder({ db, now, fromNow }: Queries, host: string, leaseMs: number) {
  const id = newId('o');
  const taken = { order_id: id, due_at: fromNow(leaseMs) };
  const row = await db
    .insertInto('certificates')
    .values({ host, ...taken })
    .onConflict((conflict) => conflict.column('host').doUpdateSet(taken).where('certificates.due_at', '<=', now))
    .returning('failures')
    .executeTakeFirst();
  return row && ({ id, host, failures: row.failures } satisfies Order);
}

const rowOf = ({ db }: Queries, order: Order) =>
  db.updateTable('certificates').where('host', '=', order.host).where('order_id', '=', order.id);

/** Renews the lease. False if the order is no longer this one's. */
export async function holdOrder(queries: Queries, order: Order, ms: number): Promise<boolean> {
  const { numUpdatedRows } = await rowOf(queries, order)
    .set({ due_at: queries.fromNow(ms) })
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

/** Lets the next process take it at once, and counts no failure. */
export async function handBackOrder(queries: Queries, order: Order): Promise<void> {
  await rowOf(queries, order).set({ order_id: null, due_at: queries.now }).execute();
}

export async function offerChallenge(queries: Queries, order: Order, token: string, answer: string): Promise<void> {
  await rowOf(queries, order).set({ challenge_token: token, challenge_answer: answer }).execute();
}

export async function challengeAnswer({ db }: Queries, host: string, token: string): Promise<string | undefined> {
  const row = await db
    .selectFrom('certificates')
    .select(['challenge_token', 'challenge_answer'])
    .where('host', '=', host)
    .executeTakeFirst();
  return row?.challenge_token === token ? (row.challenge_answer ?? undefined) : undefined;
}

/** Stores the certificate or the error, and tells the gateways. */
export function endOrder(database: Database, order: Order, outcome: Changes, nextInMs: number): Promise<void> {
  return database.transaction(async (tx) => {
    // The clock's row stays locked until the commit, so gateways see versions in order.
    const { version } = await tx.db
      .updateTable('certificate_clock')
      .set((eb) => ({ version: eb('version', '+', 1) }))
      .returning('version')
      .executeTakeFirstOrThrow();
    await rowOf(tx, order)
      .set({ ...outcome, version, due_at: tx.fromNow(nextInMs), failed_at: outcome.error ? tx.now : null })
      .set({ order_id: null, challenge_token: null, challenge_answer: null })
      .execute();
    tx.announce('certificates');
  });
}
