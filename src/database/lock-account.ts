import type { Queries } from './database.js';

/** Locks an account's row until the transaction ends, so that simultaneous requests cannot pass a limit together. */
export async function lockAccount({ db }: Queries, id: string): Promise<void> {
  await db
    .updateTable('accounts')
    .set((eb) => ({ name: eb.ref('name') }))
    .where('id', '=', id)
    .execute();
}
