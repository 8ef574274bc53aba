import { sql } from 'kysely';
import type { Database, Queries } from '../../database/database.js';

/** A transaction that has the account's blobs and manifests to itself, in every process. */
export function withAccountLocked<T>(
  database: Database,
  accountId: string,
  work: (tx: Queries, account: { bytes: number; turn: number }) => Promise<T>,
): Promise<T> {
  return database.transaction(async (tx) => {
    const account = await tx.db
      .insertInto('source_accounts')
      .values({ account_id: accountId, bytes: 0, turn: 1 })
      .onConflict((conflict) => conflict.column('account_id').doUpdateSet({ turn: sql`source_accounts.turn + 1` }))
      .returning(['bytes', 'turn'])
      .executeTakeFirstOrThrow();
    return work(tx, account);
  });
}

export async function addBytes({ db }: Queries, accountId: string, bytes: number): Promise<void> {
  await db
    .updateTable('source_accounts')
    .set({ bytes: sql`bytes + ${bytes}` })
    .where('account_id', '=', accountId)
    .execute();
}

/** Counts bytes that are kept outside the blob store, such as those of snapshots. They may be negative. */
export async function addToAccount({ db }: Queries, accountId: string, bytes: number): Promise<void> {
  await db
    .insertInto('source_accounts')
    .values({ account_id: accountId, bytes, turn: 0 })
    .onConflict((conflict) =>
      conflict.column('account_id').doUpdateSet({ bytes: sql`source_accounts.bytes + ${bytes}` }),
    )
    .execute();
}

export async function storedBytes({ db }: Queries, accountId: string): Promise<number> {
  const row = await db
    .selectFrom('source_accounts')
    .select('bytes')
    .where('account_id', '=', accountId)
    .executeTakeFirst();
  return row?.bytes ?? 0;
}
