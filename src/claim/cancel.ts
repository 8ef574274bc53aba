import type { Deployment } from '../contract/deployments.js';
import { locateDeployment, readDeployment } from '../projects/deployment-views.js';
import { lockProject } from '../projects/rows.js';
import { conclude, finish } from './conclude.js';
import type { Publishing } from './publishing.js';

/** Cancels a deployment unless it is promoted or has ended, and returns it as it then is. */
export async function cancel(publishing: Publishing, id: string): Promise<Deployment> {
  const { database, urlOf } = publishing;
  const { projectId } = await locateDeployment(database, id, urlOf);
  return database.transaction(async (tx) => {
    const project = await lockProject(tx, projectId);
    if (project?.claim_id === id && project.live_id !== id) {
      await finish(publishing, tx, project, id, { status: 'cancelled' });
    } else if (project?.next_id === id) {
      await tx.db.updateTable('projects').set({ next_id: null }).where('id', '=', projectId).execute();
      await conclude(publishing, tx, project, id, { status: 'cancelled' });
    }
    return readDeployment(tx, id, urlOf);
  });
}
