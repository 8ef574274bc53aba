import type { Queries } from './database.js';

/** Stores the value unless the key has one, and returns whichever stands. */
export async function settle({ db }: Queries, key: string, value: string): Promise<string> {
  await db
    .insertInto('meta')
    .values({ key, value })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return (await db.selectFrom('meta').select('value').where('key', '=', key).executeTakeFirstOrThrow()).value;
}
