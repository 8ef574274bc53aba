import type { Logger } from 'pino';
import type { Publishing } from '../claim/publishing.js';
import type { Config } from '../config/config.js';
import type { AppDatabases } from '../data/postgres/app-databases.js';
import type { Gateway } from '../gateway/start-gateway.js';
import type { Accounts } from '../identity/accounts.js';
import type { MetricsDeps } from '../metrics/metrics.js';
import type { Runtime } from '../runtimes/runtime.js';
import type { Sources } from '../sources/sources.js';

/** What a process of any role has. */
export interface MonitoringDeps extends MetricsDeps {
  config: Config;
  logger: Logger;
  accounts: Accounts;
  gateway: Pick<Gateway, 'stats' | 'isHealthy'> | undefined;
}

/** What the handlers of the `api` role are given. */
export interface ApiDeps extends MonitoringDeps {
  publishing: Publishing;
  sources: Sources;
  runtime: Runtime;
  databases: AppDatabases;
}
