import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { Publishing } from '../claim/publishing.js';
import type { Config } from '../config/config.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import type { Accounts } from '../identity/accounts.js';
import type { MetricsDeps } from '../metrics/metrics.js';
import type { Runtime } from '../runtimes/runtime.js';
import type { Sources } from '../sources/sources.js';
import type { App } from './app.js';
import { protect } from './auth.js';
import { createApp } from './create-app.js';
import { accountRoutes } from './routes/accounts.js';
import { deploymentRoutes } from './routes/deployments.js';
import { domainRoutes } from './routes/domains.js';
import { envRoutes } from './routes/env.js';
import { mcpRoutes } from './routes/mcp.js';
import { metricsRoutes } from './routes/metrics.js';
import { projectRoutes } from './routes/projects.js';
import { publishingRoutes } from './routes/publishing.js';
import { serviceRoutes } from './routes/service.js';
import { sourceRoutes } from './routes/sources.js';
import { tokenRoutes } from './routes/tokens.js';
import { webhookRoutes } from './routes/webhooks.js';
import { workspaceRoutes } from './workspace.js';

/** How long a stop waits for requests, such as uploads, that are under way. */
const CLOSE_MS = 5000;
const IDLE_CHECK_MS = 20;

interface MonitoringDeps extends MetricsDeps {
  config: Config;
  logger: Logger;
  accounts: Accounts;
}

export interface ApiDeps extends MonitoringDeps {
  publishing: Publishing;
  sources: Sources;
  runtime: Runtime;
}

/** The routes that any role can answer. */
export async function monitoringApp(deps: MonitoringDeps): Promise<App> {
  const app = await createApp(deps);
  await protect(app, deps);
  serviceRoutes(app);
  metricsRoutes(app, deps);
  return app;
}

/** The `api` role: every route, and the workspace. */
export async function apiApp(deps: ApiDeps): Promise<App> {
  const app = await monitoringApp(deps);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  app.addHook('preClose', async () => stopping.abort());
  const closing = stopping.signal;

  publishingRoutes(app, deps);
  deploymentRoutes(app, { ...deps, closing });
  projectRoutes(app, { ...deps, closing });
  envRoutes(app, deps);
  sourceRoutes(app, deps);
  accountRoutes(app, deps);
  tokenRoutes(app, deps);
  domainRoutes(app, deps);
  webhookRoutes(app, { ...deps, keyring: deps.publishing.keyring });
  mcpRoutes(app, { closing });
  await workspaceRoutes(app);
  return app;
}

export async function listen(app: App, host: string, port: number) {
  await app.listen({ host, port }).catch((error) => {
    throw new ShiponceError(
      'cannot_start',
      `The API cannot listen on ${host}:${port} (${messageOf(error)}). Stop what uses that port, or change SHIPONCE_API_HOST or SHIPONCE_API_PORT.`,
    );
  });
  return {
    async stop(): Promise<void> {
      const idle = setInterval(() => app.server.closeIdleConnections(), IDLE_CHECK_MS);
      const late = setTimeout(() => app.server.closeAllConnections(), CLOSE_MS);
      await app.close();
      clearInterval(idle);
      clearTimeout(late);
    },
  };
}
