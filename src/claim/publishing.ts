import type { Queries } from '../database/database.js';
import type { DeploymentRow, ProjectRow } from '../database/tables/publishing.js';
import type { Projects } from '../projects/projects.js';

/** What the operations of this folder work with. */
export interface Publishing extends Projects {
  heartbeatMs: number;
  leaseMs: number;
  /** Whether a live deployment serves. If not, publishing its inputs again deploys them again. */
  isHealthy?(tx: Queries, deploymentId: string): Promise<boolean>;
  /** Runs in the transaction that writes a final status. */
  onFinal?(tx: Queries, project: ProjectRow, deployment: DeploymentRow): Promise<void>;
}
