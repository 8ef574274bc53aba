import type { Queries } from '../database/database.js';

/**
 * Tells gateways to read a project's route again. Call it last in the transaction that changes the route: the clock's
 * row stays locked until the commit, which is what makes versions appear in order.
 */
export async function markRouteChanged(tx: Queries, projectId: string): Promise<void> {
  const { version } = await tx.db
    .updateTable('route_clock')
    .set((eb) => ({ version: eb('version', '+', 1) }))
    .returning('version')
    .executeTakeFirstOrThrow();
  await tx.db
    .insertInto('route_changes')
    .values({ project_id: projectId, version })
    .onConflict((conflict) => conflict.column('project_id').doUpdateSet({ version }))
    .execute();
  tx.announce('routes');
}

export async function routeVersion({ db }: Queries): Promise<number> {
  return (await db.selectFrom('route_clock').select('version').executeTakeFirstOrThrow()).version;
}
