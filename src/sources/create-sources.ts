import { join } from 'node:path';
import { isJunk } from '../client/upload/left-out.js';
import type { Config } from '../config/config.js';
import type { Database } from '../database/database.js';
import { readBatch } from './batch.js';
import { collect } from './collect.js';
import { contentOf } from './content.js';
import { checkout, readDirectory } from './directories.js';
import { addDescribed, addWhole } from './intake.js';
import { storedBytes } from './ledger/account.js';
import { storeBlobs } from './ledger/blobs.js';
import { touchManifest } from './ledger/manifests.js';
import { checkFileCount } from './limits.js';
import { fileEntry } from './manifest.js';
import { createSourceReader, sourceNotFound } from './reader.js';
import { createReceiver } from './receive.js';
import type { Sources } from './sources.js';
import { sweepTemporaries } from './stores/local-files.js';
import type { BlobStore } from './stores/store.js';

interface Deps {
  database: Database;
  blobs: BlobStore;
  config: Config;
  /** Bytes, or null for no limit. */
  storageLimitOf(accountId: string): Promise<number | null>;
}

export function createSources({ database, blobs, config, storageLimitOf }: Deps): Sources {
  const reader = createSourceReader({ blobs });
  const intake = { database, blobs, reader, storageLimitOf, limits: config, graceMs: config.sourceGraceSeconds * 1000 };
  const spools = join(config.dataDir, 'uploads');
  const receive = createReceiver({ spools, limits: config, storageLimitOf });

  return {
    manifest: reader.manifest,
    localPath: reader.localPath,

    async addFiles(accountId, files) {
      checkFileCount(config, Object.keys(files).length);
      const read = Object.entries(files)
        .filter(([path]) => !isJunk(path))
        .map(([path, file]) => ({
          path,
          content: contentOf(typeof file === 'string' ? Buffer.from(file) : Buffer.from(file.base64, 'base64')),
        }));
      const entries = read.map(({ path, content }) => [path, fileEntry(content)] as const);
      return addWhole(intake, accountId, { entries, contents: read.map(({ content }) => content) });
    },

    addDirectory: async (accountId, directory) =>
      addWhole(intake, accountId, { ...(await readDirectory(config, directory)), built: true }),

    addArchive: (accountId, upload) =>
      receive(accountId, upload, async (body, spool) => {
        const { unpack } = await import('./archives/unpack.js');
        const { notes, ...source } = await unpack(config, body, spool);
        return { digest: await addWhole(intake, accountId, source), notes };
      }),

    addBlobs: (accountId, upload) =>
      receive(accountId, upload, async (body, spool) =>
        storeBlobs(intake, accountId, await readBatch(config, body, spool)),
      ),

    addManifest: (accountId, body) => addDescribed(intake, accountId, body),

    async keep(accountId, digest) {
      if (!(await touchManifest(database, accountId, digest))) throw sourceNotFound(digest);
    },

    checkout: (accountId, digest, directory) => checkout(reader, accountId, digest, directory),

    async collect(accountId, inUse) {
      await collect({ ...intake, deployedGraceMs: config.deployedSourceGraceSeconds * 1000 }, accountId, inUse);
      await sweepTemporaries(spools);
    },

    storedBytes: (accountId) => storedBytes(database, accountId),
  };
}
