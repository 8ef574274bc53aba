import type { apiOperations } from '../../contract/operations/index.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';
import { accountHandlers } from './accounts.js';
import { databaseHandlers } from './databases.js';
import { deploymentHandlers } from './deployments.js';
import { domainHandlers } from './domains.js';
import { envHandlers } from './env.js';
import { projectHandlers } from './projects.js';
import { publishingHandlers } from './publishing.js';
import { registryHandlers } from './registries.js';
import { runHandlers } from './runs.js';
import { snapshotHandlers } from './snapshots.js';
import { sourceHandlers } from './sources.js';
import { tokenHandlers } from './tokens.js';
import { webhookHandlers } from './webhooks.js';

export const apiHandlers = (deps: ApiDeps): Handlers<typeof apiOperations> => ({
  ...publishingHandlers(deps),
  ...deploymentHandlers(deps),
  ...projectHandlers(deps),
  ...runHandlers(deps),
  ...snapshotHandlers(deps),
  ...envHandlers(deps),
  ...databaseHandlers(deps),
  ...domainHandlers(deps),
  ...sourceHandlers(deps),
  ...accountHandlers(deps),
  ...tokenHandlers(deps),
  ...webhookHandlers(deps),
  ...registryHandlers(deps),
});
