import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, rm, rmdir, stat, statfs } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { sql } from 'kysely';
import { existingKeys } from '../backup/existing.js';
import type { Config } from '../config/config.js';
import { dataFiles } from '../config/data-files.js';
import type { Database } from '../database/database.js';
import { ADMIN_ACCOUNT } from '../database/tables/accounts.js';
import { sha256 } from '../files/hash-file.js';
import { isDatabaseKey } from '../secrets/check-key.js';
import { Keyring } from '../secrets/keyring.js';
import { openBlobStore } from '../sources/blob-store.js';
import { keyOf } from '../sources/stores/store.js';
import { type Finding, fail, ok, skip, warn } from './finding.js';

const GB = 1e9;

/** A folder within the data folder. Removing it also removes the folders that were made on the way to it. */
export async function makeScratch(dataDir: string) {
  const firstMade = await mkdir(dataDir, { recursive: true, mode: 0o700 });
  const path = await mkdtemp(join(dataDir, '.doctor-'));
  async function remove() {
    await rm(path, { recursive: true, force: true });
    for (let made = dataDir; firstMade && made.startsWith(firstMade); made = dirname(made)) {
      // A server that started meanwhile has filled it.
      await rmdir(made).catch(() => {});
    }
  }
  return { path, remove };
}

export async function checkDataFolder({ dataDir }: Config): Promise<Finding> {
  const { mode } = await stat(dataDir);
  if (process.platform !== 'win32' && mode & 0o077) {
    return warn(`Other users of this machine can look into ${dataDir}. Run: chmod 700 ${dataDir}`);
  }
  return ok(`${dataDir} is writable.`);
}

export async function checkDisk({ dataDir }: Config): Promise<Finding> {
  const { bavail, bsize, files, ffree } = await statfs(dataDir);
  const free = `${((bavail * bsize) / GB).toFixed(1)} GB free`;
  const advice = 'Free some, or lower SHIPONCE_KEEP_RELEASES.';
  if (files > 0 && ffree < 10_000) return fail(`The disk can hold only ${ffree} more files. ${advice}`);
  if (bavail * bsize < 0.1 * GB) return fail(`Only ${free}. ${advice}`);
  if (bavail * bsize < 2 * GB) return warn(`Only ${free}, and one build can take 1 GB. ${advice}`);
  return ok(`${free}.`);
}

export async function checkDatabase(database: Database | undefined): Promise<Finding> {
  if (!database) return skip('None yet: the first start makes it.');
  if (database.dialect === 'sqlite') {
    const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(database.db);
    if (rows[0]?.quick_check !== 'ok') throw new Error(rows[0]?.quick_check);
  }
  // A standby, or a file of another user, would pass a read.
  await database.db
    .updateTable('meta')
    .set((eb) => ({ value: eb.ref('value') }))
    .where('key', '=', 'schema')
    .execute();
  return ok(
    database.dialect === 'sqlite' ? 'SQLite is sound and takes writes.' : 'PostgreSQL answers and takes writes.',
  );
}

/** `database` is undefined until a server has started on it. */
export async function checkKey(config: Config, database: Database | undefined): Promise<Finding> {
  if (!database) return skip('No server has started on this database yet.');
  const { secretKey } = await existingKeys(config);
  const place = config.secretKey ? 'SHIPONCE_SECRET_KEY' : dataFiles(config.dataDir).secretKey;
  if (secretKey && (await isDatabaseKey(database, new Keyring(secretKey)))) return ok(`${place} fits the database.`);
  return fail(
    `${place} is ${secretKey ? "not the database's key" : 'missing'}. Copy secret.key from the first server's data folder, or restore a backup.`,
  );
}

export async function checkBlobStore(config: Config): Promise<Finding> {
  const store = await openBlobStore(config);
  const bytes = randomBytes(64);
  const key = keyOf(ADMIN_ACCOUNT, sha256(bytes));
  await store.write([{ key, size: bytes.length, open: () => [bytes] }]);
  try {
    if (!bytes.equals(await buffer(await store.read(key)))) throw new Error('It gave back other bytes than it took');
  } finally {
    await store.remove(key);
  }
  return ok(`Wrote, read and removed a file ${config.s3Url ? 'in the bucket' : 'on disk'}.`);
}
