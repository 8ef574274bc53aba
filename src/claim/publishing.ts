import type { Limits } from '../contract/accounts.js';
import type { Database, Queries } from '../database/database.js';
import type { DeploymentRow, ProjectRow } from '../database/tables/publishing.js';
import type { Keyring } from '../secrets/keyring.js';

/** What the operations of this folder work with. */
export interface Publishing {
  database: Database;
  keyring: Keyring;
  heartbeatMs: number;
  leaseMs: number;
  slugHoldMs: number;
  reservedSlugs: ReadonlySet<string>;
  urlOf(slug: string): string | null;
  /** Never called inside a transaction. */
  limitsOf?(accountId: string): Promise<Limits>;
  /** Whether a live deployment serves. If not, publishing its inputs again deploys them again. */
  isHealthy?(tx: Queries, deploymentId: string): Promise<boolean>;
  /** Runs in the transaction that writes a final status. */
  onFinal?(tx: Queries, project: ProjectRow, deployment: DeploymentRow): Promise<void>;
}
