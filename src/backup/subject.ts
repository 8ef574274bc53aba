import type { Config } from '../config/config.js';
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
  let runtime: ReturnType<Subject['runtime']> | undefined;
  return {
    database,
    keys: { secretKey, adminToken },
    blobs: await openBlobStore(config),
    runtime: () => (runtime ??= runtimeOf(config, installationId)),
  };
}
