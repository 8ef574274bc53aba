import { sql } from 'kysely';
import { isWithin } from '../contract/names.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { tombstoneName } from './deployment-views.js';
import { markSlugUnserved } from './slugs.js';

/** Matches the project of this name, and the deleted ones that had it. */
export const isOrWasNamed = (name: string) =>
  sql<boolean>`projects.name in (${name}, cast(${name} as text) || '/' || projects.id)`;

/** Strips a deleted project of its name, slug, domains, secrets and releases. Retention removes the rest. */
export async function bury(tx: Queries, project: ProjectRow): Promise<void> {
  const { db } = tx;
  await db
    .updateTable('projects')
    .set({
      name: tombstoneName(project),
      slug: null,
      env: null,
      preview_env: null,
      expires_at: null,
      deleted_at: tx.now,
    })
    .where('id', '=', project.id)
    .execute();
  await db
    .updateTable('deployments')
    .set({ release_id: null, env: null })
    .where('project_id', '=', project.id)
    .execute();
  for (const table of ['incidents', 'failed_requests'] as const)
    await db.deleteFrom(table).where('project_id', '=', project.id).execute();
  await db.deleteFrom('domains').where('project_id', '=', project.id).execute();
  if (project.slug) await markSlugUnserved(tx, project.slug);
  if (project.parent_id !== null) return;
  await db
    .updateTable('projects')
    .set({ expires_at: tx.now })
    .where('parent_id', '=', project.id)
    .where('deleted_at', 'is', null)
    .execute();
  await markTokens(tx, project);
}

/** The tokens of the project and its previews remember the deletion, as they outlast the tombstone. */
async function markTokens({ db, now }: Queries, { account_id, name }: ProjectRow): Promise<void> {
  const tokens = await db.selectFrom('tokens').select(['id', 'project']).where('account_id', '=', account_id).execute();
  for (const { id, project } of tokens) {
    if (project !== null && isWithin(project, name))
      await db.updateTable('tokens').set({ project_deleted_at: now }).where('id', '=', id).execute();
  }
}
