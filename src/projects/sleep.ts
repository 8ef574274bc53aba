import type { Database } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { markRouteChanged } from '../routing/changes.js';
import { lockExisting, type ProjectRef } from './rows.js';

/** Sets how long a project's app may be idle before it stops. The idle time counts from now. */
export function setSleep(database: Database, ref: ProjectRef, seconds: number | null): Promise<ProjectRow> {
  return database.transaction(async (tx) => {
    const project = await lockExisting(tx, ref);
    await tx.db.updateTable('projects').set({ sleep_after_seconds: seconds }).where('id', '=', project.id).execute();
    await tx.db
      .updateTable('instances')
      .set({ last_request_at: tx.now })
      .where('project_id', '=', project.id)
      .execute();
    await markRouteChanged(tx, project.id);
    tx.announce('instances');
    return { ...project, sleep_after_seconds: seconds };
  });
}
