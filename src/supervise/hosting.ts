import type { Logger } from 'pino';
import type { Publishing } from '../claim/publishing.js';
import type { Config } from '../config/config.js';
import type { AppDatabases } from '../data/postgres/app-databases.js';
import type { Database } from '../database/database.js';
import type { Runtime } from '../runtimes/runtime.js';
import type { Sources } from '../sources/sources.js';

/** What the orchestrator builds and runs apps with. */
export interface Hosting {
  config: Config;
  database: Database;
  publishing: Publishing;
  sources: Sources;
  runtime: Runtime;
  databases: AppDatabases;
  logger: Logger;
  /** This process, as the owner of claims and the keeper of restarts. */
  owner: string;
}
