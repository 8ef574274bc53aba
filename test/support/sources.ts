import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { readConfig } from '../../src/config/config.js';
import { openBlobStore } from '../../src/sources/blob-store.js';
import { createSources } from '../../src/sources/create-sources.js';
import { testDatabase } from './databases.js';
import { folder } from './folders.js';

export const ACCOUNT = 'admin';

/** The real sources on an empty database and store. `wrap` may put barriers or faults around the store. */
export async function testSources({ dialect = 'sqlite', limit = null, wrap = (blobs) => blobs, ...env } = {}) {
  const config = readConfig({ SHIPONCE_DATA_DIR: folder(), ...env });
  const database = await testDatabase(dialect);
  const blobs = await openBlobStore(config);
  const sources = createSources({ database, blobs: wrap(blobs), config, storageLimitOf: async () => limit });

  /** A source as path to text, with a link as `-> target` and a run bit as a trailing `*` on the path. */
  async function contents(digest, account = ACCOUNT) {
    const files = [];
    for (const [path, entry] of await sources.manifest(account, digest)) {
      const text = entry.link ? `-> ${entry.link}` : readFileSync(await sources.localPath(account, entry.hash), 'utf8');
      files.push([entry.executable ? `${path}*` : path, text]);
    }
    return Object.fromEntries(files);
  }

  async function keys() {
    const found = [];
    for await (const { key } of blobs.list()) found.push(key);
    return found.sort();
  }

  const addArchive = (bytes) => sources.addArchive(ACCOUNT, { body: Readable.from([bytes]) });
  return { sources, database, blobs, config, contents, keys, addArchive };
}

/** Every file beneath a folder, which need not exist. */
export function filesUnder(directory) {
  if (!existsSync(directory)) return [];
  const entries = readdirSync(directory, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
}
