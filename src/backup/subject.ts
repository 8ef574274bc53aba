import { pino } from 'pino';
import type { Config } from '../config/config.js';
import { createAppDatabases } from '../data/postgres/app-databases.js';
import type { Keeping } from '../data/snapshots/hold.js';
import type { Database } from '../database/database.js';
import type { Runtime } from '../runtimes/runtime.js';
import { isDatabaseKey } from '../secrets/check-key.js';
import { Keyring } from '../secrets/keyring.js';
import { type BlobStore, openBlobStore } from '../sources/blob-store.js';
import { existingKeys, installationIdOf, runtimeOf } from './existing.js';
import type { Contents } from './format.js';

/** The installation that is backed up. */
export interface Subject {
  database: Database;
  keys: Contents['keys'];
  blobs: BlobStore;
  /** Not called for static sites, which can so be backed up while an engine is down. */
  runtime(): Promise<Runtime>;
  /** For projects' data. It too needs the runtime. */
  keeping(): Promise<Keeping>;
  close(): Promise<void>;
}

/** Refuses settings that lead to no installation, since a backup of nothing would pass for a good one. */
export async function subjectOf(config: Config, database: Database | undefined): Promise<Subject> {
  const sameSettings = "Run this as the server's user, with its settings.";
  const installationId = database && (await installationIdOf(database));
  if (!database || !installationId) {
    throw new Error(`No server has used ${config.databaseUrl ? 'this database' : config.dataDir}. ${sameSettings}`);
  }
  const { secretKey, adminToken } = await existingKeys(config);
  if (!secretKey || !(await isDatabaseKey(database, new Keyring(secretKey)))) {
    throw new Error(`The database's secret key is not in SHIPONCE_SECRET_KEY or ${config.dataDir}. ${sameSettings}`);
  }
  let opened: Promise<Keeping> | undefined;
  const keeping = () => (opened ??= keepingOf(config, database, { installationId, secretKey }));
  return {
    database,
    keys: { secretKey, adminToken },
    blobs: await openBlobStore(config),
    runtime: async () => (await keeping()).runtime,
    keeping,
    // One that failed to open has told its caller so.
    close: async () => (await opened?.catch(() => undefined))?.databases.close(),
  };
}

/** Close its `databases` afterwards. */
export async function keepingOf(
  config: Config,
  database: Database,
  { installationId, secretKey }: { installationId: string; secretKey: string },
): Promise<Keeping> {
  const runtime = await runtimeOf(config, installationId);
  const deps = { config, database, runtime, keyring: new Keyring(secretKey), logger: pino({ level: 'silent' }) };
  return { config, database, runtime, databases: createAppDatabases(deps) };
}
