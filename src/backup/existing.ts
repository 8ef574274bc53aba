import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { type Logger, pino } from 'pino';
import type { Config } from '../config/config.js';
import { databaseLocation, dataFiles } from '../config/data-files.js';
import type { Database, Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import { schemaOf } from '../database/migrate.js';
import { openDatabase } from '../database/open.js';
import { ifAbsent } from '../errors/if-absent.js';
import { chooseRuntime } from '../runtimes/choose.js';
import type { Runtime } from '../runtimes/runtime.js';

// These look at an installation without making one, as a server's first start would.

/** Undefined if it is missing or empty. It is not migrated, as an older server may be running on it. */
export async function openExistingDatabase(config: Config): Promise<Database | undefined> {
  const location = databaseLocation(config);
  if (!config.databaseUrl && !existsSync(location)) return undefined;
  const database = await openDatabase(location, { schema: 0 });
  let schema = 0;
  try {
    schema = await schemaOf(database);
  } finally {
    if (schema === 0) await database.close();
  }
  return schema === 0 ? undefined : database;
}

/** Undefined until a server has started on the database. */
export async function installationIdOf({ db }: Queries): Promise<string | undefined> {
  return (await db.selectFrom('meta').select('value').where('key', '=', 'installation').executeTakeFirst())?.value;
}

export async function existingKeys(config: Config) {
  const files = dataFiles(config.dataDir);
  return {
    secretKey: config.secretKey ?? (await readValue(files.secretKey)),
    adminToken: config.adminToken ?? (await readValue(files.adminToken)),
  };
}

export async function runtimeOf(
  config: Config,
  installationId: string,
  logger: Logger = pino({ level: 'silent' }),
): Promise<Runtime> {
  const dataDirId = (await readValue(dataFiles(config.dataDir).folderId)) ?? newId('f');
  return chooseRuntime({ config, installationId, dataDirId, logger });
}

const readValue = async (path: string) => (await readFile(path, 'utf8').catch(ifAbsent))?.trim();
