import type { Updateable } from 'kysely';
import type { ProjectPatch, ProjectSettings } from '../contract/projects.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import type { Tables } from '../database/tables.js';
import { markRouteChanged } from '../routing/changes.js';
import type { Projects } from './projects.js';
import { lockExisting, type ProjectRef } from './rows.js';

// A setting is a member of `projectSettings` in the contract, a column, and a line in each of these two functions.

export const settingsOf = (row: ProjectRow): ProjectSettings => ({
  sleepAfterSeconds: row.sleep_after_seconds,
});

const columnsOf = (settings: ProjectSettings): Updateable<Tables['projects']> => ({
  sleep_after_seconds: settings.sleepAfterSeconds,
});

/** Changes the settings that the patch names. Gateways and the supervisor follow at once, with no deployment. */
export function changeSettings({ database }: Projects, ref: ProjectRef, patch: ProjectPatch): Promise<ProjectRow> {
  return database.transaction(async (tx) => {
    const project = await lockExisting(tx, ref);
    const changed = await tx.db
      .updateTable('projects')
      .set(columnsOf({ ...settingsOf(project), ...patch }))
      .where('id', '=', project.id)
      .returningAll()
      .executeTakeFirstOrThrow();
    // The idle time counts from now.
    if (patch.sleepAfterSeconds !== undefined)
      await tx.db
        .updateTable('instances')
        .set({ last_request_at: tx.now })
        .where('project_id', '=', project.id)
        .execute();
    await markRouteChanged(tx, project.id);
    tx.announce('instances');
    return changed;
  });
}
