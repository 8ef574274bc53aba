import { apiOperations } from '../contract/operations/index.js';
import { serverOperations } from '../contract/operations/server.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import type { App } from './app.js';
import { attachRoute } from './attach.js';
import { protect } from './auth.js';
import { bind } from './bind.js';
import { createApp } from './create-app.js';
import type { ApiDeps, MonitoringDeps } from './deps.js';
import { apiHandlers } from './handlers/index.js';
import { serverHandlers } from './handlers/server.js';
import { mcpRoutes } from './mcp.js';
import { workspaceRoutes } from './workspace.js';

/** How long a stop waits for requests, such as uploads, that are under way. */
const CLOSE_MS = 5000;
const IDLE_CHECK_MS = 20;

/** The routes that any role can answer. */
export async function monitoringApp(deps: MonitoringDeps): Promise<App> {
  const app = await createApp(deps);
  await protect(app, deps);
  bind(app, serverOperations, serverHandlers(deps));
  return app;
}

/** The `api` role: every route, and the workspace. */
export async function apiApp(deps: ApiDeps): Promise<App> {
  const app = await monitoringApp(deps);
  bind(app, apiOperations, apiHandlers(deps));
  attachRoute(app, deps);
  mcpRoutes(app);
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
