import type { Queries } from '../database/database.js';
import type { DeploymentRow, ProjectRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';

export interface ProjectRef {
  accountId: string;
  project: string;
  /** The token that asks, if one does. */
  tokenId?: string;
}

// An update that changes nothing takes the row's lock on both databases, and returns the row as it is after any wait.
const locking = (tx: Queries) =>
  tx.db
    .updateTable('projects')
    .set((eb) => ({ claim_fence: eb.ref('claim_fence') }))
    .returningAll();

/** Every step that touches a project's other rows begins here, so such steps take turns. */
export function lockProject(tx: Queries, id: string): Promise<ProjectRow | undefined> {
  return locking(tx).where('id', '=', id).executeTakeFirst();
}

export async function lockExisting(tx: Queries, ref: ProjectRef): Promise<ProjectRow> {
  const row = await locking(tx)
    .where('account_id', '=', ref.accountId)
    .where('name', '=', ref.project)
    .executeTakeFirst();
  return row ?? noSuchProject(ref);
}

/** Previews count too. */
export async function countProjects({ db }: Queries, accountId: string): Promise<number> {
  const { count } = await db
    .selectFrom('projects')
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where('account_id', '=', accountId)
    .where('deleted_at', 'is', null)
    .executeTakeFirstOrThrow();
  return count;
}

export async function findProject({ db }: Queries, ref: ProjectRef): Promise<ProjectRow> {
  const row = await db
    .selectFrom('projects')
    .selectAll()
    .where('account_id', '=', ref.accountId)
    .where('name', '=', ref.project)
    .executeTakeFirst();
  return row ?? noSuchProject(ref);
}

function noSuchProject({ project }: ProjectRef): never {
  throw new ShiponceError('not_found', `There is no project "${project}". Check the name, or publish to create it.`);
}

/** The deployments that a project's row points to. */
export interface Held {
  running?: DeploymentRow;
  next?: DeploymentRow;
  live?: DeploymentRow;
}

export async function readHeld({ db }: Queries, { claim_id, next_id, live_id }: ProjectRow): Promise<Held> {
  const ids = [claim_id, next_id, live_id].filter((id) => id !== null);
  const rows = ids.length === 0 ? [] : await db.selectFrom('deployments').selectAll().where('id', 'in', ids).execute();
  const byId = (id: string | null) => rows.find((row) => row.id === id);
  return { running: byId(claim_id), next: byId(next_id), live: byId(live_id) };
}
