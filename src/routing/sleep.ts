import type { Queries } from '../database/database.js';

const liveDeployments = ({ db }: Queries, projectIds: string[]) =>
  db.selectFrom('projects').select('live_id').where('id', 'in', projectIds);

/** Makes a sleeping app due to start. Of any number of calls, one changes the row. */
export async function wake(queries: Queries, projectId: string): Promise<void> {
  const { numUpdatedRows } = await queries.db
    .updateTable('instances')
    .set({ state: 'down', due_at: queries.now, last_request_at: queries.now })
    .where('deployment_id', 'in', liveDeployments(queries, [projectId]))
    .where('state', '=', 'asleep')
    .executeTakeFirstOrThrow();
  if (numUpdatedRows > 0n) queries.announce('instances');
}

/** Puts off the sleep of these projects' apps. */
export async function keepAwake(queries: Queries, projectIds: string[]): Promise<void> {
  await queries.db
    .updateTable('instances')
    .set({ last_request_at: queries.now })
    .where('deployment_id', 'in', liveDeployments(queries, projectIds))
    .execute();
}
