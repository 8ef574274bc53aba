import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { dataFiles } from '../config/data-files.js';
import { ShiponceError } from '../errors/error.js';

/** A process that was just killed may take a moment to be gone. */
const WAIT_MS = 2000;

/**
 * Makes this the only process with its name on the data folder, until the returned function is called. SQLite's file
 * lock serves because the system lifts it when the process dies, so holding it proves that the predecessor is dead.
 */
export function lockInstance(dataDir: string, instance: string, waitMs = WAIT_MS): () => void {
  const { locks } = dataFiles(dataDir);
  mkdirSync(locks, { recursive: true, mode: 0o700 });
  const lock = new Sqlite(join(locks, `${instance}.lock`), { timeout: waitMs });
  try {
    lock.exec('pragma journal_mode = MEMORY; begin exclusive');
  } catch (error) {
    lock.close();
    if (!(error instanceof Sqlite.SqliteError && error.code === 'SQLITE_BUSY')) throw error;
    throw new ShiponceError(
      'cannot_start',
      `Shiponce is already running as "${instance}" on ${dataDir}. Stop it, or give this process another SHIPONCE_INSTANCE.`,
    );
  }
  return () => lock.close();
}
