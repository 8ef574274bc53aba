import type { Queries } from '../database/database.js';

/** Asks orchestrators to look at an instance whose visits fail. Of any number of calls, one changes the row. */
export async function suspect(queries: Queries, instance: string): Promise<void> {
  const { numUpdatedRows } = await queries.db
    .updateTable('instances')
    .set({ suspected_at: queries.now })
    .where('name', '=', instance)
    .where('state', '=', 'ready')
    .where('suspected_at', 'is', null)
    .executeTakeFirstOrThrow();
  if (numUpdatedRows > 0n) queries.announce('instances');
}
