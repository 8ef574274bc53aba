import { existsSync } from 'node:fs';
import { link, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { sql } from 'kysely';
import type { Config } from '../config/config.js';
import { dataFiles } from '../config/data-files.js';
import type { Database, Queries } from '../database/database.js';
import { lockInstance } from '../database/instance-lock.js';
import { openDatabase } from '../database/open.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { flushFolder } from '../sources/stores/flush.js';
import { using } from './artifacts.js';
import { installationIdOf } from './existing.js';
import { type Contents, DATABASE, type Summary, summaryOf } from './format.js';
import { copyTables } from './tables.js';
import { type Restoring, unpack } from './unpack.js';
import { verify } from './verify.js';

export type RestoreOptions = Pick<Restoring, 'reuse' | 'keys' | 'signal'>;

/** Sets up an empty machine from a backup. If it fails, it takes back what it did. */
export async function restore(
  config: Config,
  file: string,
  options: RestoreOptions,
): Promise<Summary & { notes: string[] }> {
  const undo: Restoring['undo'] = [];
  let unlock: (() => void) | undefined;
  let postgres: Database | undefined;
  try {
    if (!existsSync(file)) throw new Error(`There is no file ${file}.`);
    const empty = await requireEmptyFolder(config, file);
    // Only with the lock is all that appears in the folder this restore's own.
    unlock = lockInstance(config.dataDir, config.instance);
    undo.push(empty);
    postgres = config.databaseUrl ? await openDatabase(config.databaseUrl) : undefined;
    if (postgres) await requireUnused(postgres);

    const scratch = join(config.dataDir, 'restoring');
    await mkdir(scratch, { mode: 0o700 });
    const staged = join(scratch, DATABASE);
    const contents = await verify(file, staged, options.signal, options.keys);
    const installationId = await using(staged, forgetProcesses);
    await writeKeys(config, contents.keys);
    const notes = await using(staged, (database) =>
      unpack(file, { ...options, config, contents, installationId, database, scratch, undo }),
    );

    // The database comes last: until it is there, no server takes this for the installation.
    options.signal.throwIfAborted();
    if (postgres) await fill(postgres, staged);
    else await link(staged, dataFiles(config.dataDir).database);
    await rm(scratch, { recursive: true });
    await flushFolder(config.dataDir);
    return { ...summaryOf(contents), notes };
  } catch (error) {
    const left: string[] = [];
    for (const step of undo.reverse())
      await step().catch((fault) => left.push(`Cleaning up failed: ${messageOf(fault)}`));
    const message = [`Nothing was restored. ${messageOf(options.signal.reason ?? error)}`, ...left].join('\n');
    throw new ShiponceError('cannot_restore', message);
  } finally {
    await postgres?.close();
    unlock?.();
  }
}

/** The folder may be a home or a disk of its own, and may hold the backup. Returns the step that empties it again. */
async function requireEmptyFolder({ dataDir }: Config, file: string) {
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  const before = await readdir(dataDir);
  const other = before.find((name) => !/^(\.|lost\+found$)/.test(name) && join(dataDir, name) !== resolve(file));
  if (other) {
    throw new Error(
      `${dataDir} is not empty: it holds ${other}. Move it aside, or set SHIPONCE_DATA_DIR to a new folder.`,
    );
  }
  return async () => {
    const added = (await readdir(dataDir)).filter((name) => !before.includes(name));
    for (const name of added) await rm(join(dataDir, name), { recursive: true, force: true });
  };
}

async function requireUnused(queries: Queries) {
  if (await installationIdOf(queries)) {
    throw new Error('A server has used the database at SHIPONCE_DATABASE_URL. Create a new database, and name that.');
  }
}

/** The processes that these rows speak of are not here. Claims are handed back, and live apps start anew. */
function forgetProcesses(database: Database): Promise<string> {
  return database.transaction(async (tx) => {
    const { db } = tx;
    await db
      .updateTable('deployments')
      .set((eb) => ({ tries: eb('tries', '-', 1) }))
      .where('id', 'in', db.selectFrom('projects').select('claim_id').where('owner', 'is not', null))
      .execute();
    await db
      .updateTable('projects')
      .set((eb) => ({ owner: null, heartbeat_at: null, claim_fence: eb('claim_fence', '+', 1) }))
      .where('owner', 'is not', null)
      .execute();
    for (const table of ['gateways', 'instances', 'collection_pauses', 'restores', 'file_locks'] as const)
      await db.deleteFrom(table).execute();
    await db.updateTable('project_data').set({ holder: null }).execute();
    const installationId = await installationIdOf(tx);
    if (!installationId) throw new Error('The database in this backup belongs to no installation.');
    return installationId;
  });
}

async function writeKeys(config: Config, keys: Contents['keys']) {
  if (config.secretKey && config.secretKey !== keys.secretKey) {
    throw new Error("SHIPONCE_SECRET_KEY is not this backup's key. Unset it: the key is restored to secret.key.");
  }
  for (const name of ['secretKey', 'adminToken'] as const) {
    if (config[name] || !keys[name]) continue;
    await writeFile(dataFiles(config.dataDir)[name], `${keys[name]}\n`, { flag: 'wx', mode: 0o600, flush: true });
  }
}

function fill(postgres: Database, staged: string) {
  return postgres.transaction(async (tx) => {
    await sql`lock table meta`.execute(tx.db);
    await requireUnused(tx);
    await using(staged, (from) => copyTables(from, tx));
  });
}
