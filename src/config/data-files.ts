import { join } from 'node:path';
import type { Config } from './config.js';

/** The files of a data folder that are not content. */
export const dataFiles = (dataDir: string) => ({
  database: join(dataDir, 'shiponce.db'),
  secretKey: join(dataDir, 'secret.key'),
  adminToken: join(dataDir, 'admin-token'),
  /** Names this folder among those that share a database, so a copy must not have it. */
  folderId: join(dataDir, 'folder-id'),
  locks: join(dataDir, 'locks'),
});

export const databaseLocation = (config: Config) => config.databaseUrl ?? dataFiles(config.dataDir).database;
