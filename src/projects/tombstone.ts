import { sql } from 'kysely';
import { PREVIEW_MARK } from '../contract/names.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { tombstoneName } from './deployment-views.js';
import { markSlugUnserved } from './slugs.js';

/** Matches the names of a project's previews. `like` would ignore case on SQLite. */
export function isPreviewOf(project: string) {
  const prefix = project + PREVIEW_MARK;
  return sql<boolean>`substr(projects.name, 1, cast(${[...prefix].length} as integer)) = ${prefix}`;
}

/** Strips a deleted project of its name, slug, domains, secrets and releases. Retention removes the rest. */
export async function bury(tx: Queries, project: ProjectRow): Promise<void> {
  const { db } = tx;
  await db
    .updateTable('projects')
    .set({ name: tombstoneName(project), slug: null, env: null, expires_at: null, deleted_at: tx.now })
    .where('id', '=', project.id)
    .execute();
  await db
    .updateTable('deployments')
    .set({ release_id: null, env: null })
    .where('project_id', '=', project.id)
    .execute();
  await db.deleteFrom('domains').where('project_id', '=', project.id).execute();
  if (project.slug) await markSlugUnserved(tx, project.slug);
  if (project.expires_at !== null) return;
  await db
    .updateTable('projects')
    .set({ expires_at: tx.now })
    .where('account_id', '=', project.account_id)
    .where('expires_at', 'is not', null)
    .where(isPreviewOf(project.name))
    .execute();
}
