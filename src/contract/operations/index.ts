import { accountOperations } from './accounts.js';
import { databaseOperations } from './databases.js';
import { deploymentOperations } from './deployments.js';
import { domainOperations } from './domains.js';
import { envOperations } from './env.js';
import { projectOperations } from './projects.js';
import { publishingOperations } from './publishing.js';
import { registryOperations } from './registries.js';
import { runOperations } from './runs.js';
import { serverOperations } from './server.js';
import { snapshotOperations } from './snapshots.js';
import { sourceOperations } from './sources.js';
import { tokenOperations } from './tokens.js';
import { webhookOperations } from './webhooks.js';

/** The operations that only the `api` role answers. */
export const apiOperations = {
  ...publishingOperations,
  ...deploymentOperations,
  ...projectOperations,
  ...runOperations,
  ...snapshotOperations,
  ...envOperations,
  ...databaseOperations,
  ...domainOperations,
  ...sourceOperations,
  ...accountOperations,
  ...tokenOperations,
  ...webhookOperations,
  ...registryOperations,
};

export const operations = { ...apiOperations, ...serverOperations };
