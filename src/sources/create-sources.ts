import { join } from 'node:path';
import type { Config } from '../config/config.js';
import type { InlineFiles } from '../contract/deployments.js';
import type { Database } from '../database/database.js';
import { isJunk } from '../files/left-out.js';
import { readBatch } from './batch.js';
import { collect } from './collect.js';
import { contentOf } from './content.js';
import { checkout, readDirectory } from './directories.js';
import { addBlobs, addDescribed, addWhole, keep, startFrom } from './intake.js';
import { storedBytes } from './ledger/account.js';
import type { Scope } from './ledger/receipts.js';
import { checkFileCount } from './limits.js';
import { fileEntry } from './manifest.js';
import { createSourceReader } from './reader.js';
import { createReceiver } from './receive.js';
import { withdraw } from './refused.js';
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
  const ledger = { database, blobs, storageLimitOf, graceMs: config.sourceGraceSeconds * 1000 };
  const intake = (scope: Scope = null) => ({ ...ledger, reader, limits: config, scope });
  const spools = join(config.dataDir, 'uploads');
  const receive = createReceiver({ spools, limits: config, storageLimitOf });

  function readInline(files: InlineFiles) {
    checkFileCount(config, Object.keys(files).length);
    const read = Object.entries(files)
      .filter(([path]) => !isJunk(path))
      .map(([path, file]) => ({
        path,
        content: contentOf(typeof file === 'string' ? Buffer.from(file) : Buffer.from(file.base64, 'base64')),
      }));
    const entries = read.map(({ path, content }) => [path, fileEntry(content)] as const);
    return { entries, contents: read.map(({ content }) => content) };
  }

  return {
    manifest: reader.manifest,
    localPath: reader.localPath,

    addFiles: async (accountId, files) => addWhole(intake(), accountId, readInline(files), 'publish'),

    async addChanges(accountId, { base: digest, files, remove = [] }, scope) {
      const base = await startFrom(intake(scope), accountId, digest, remove);
      return addWhole(intake(), accountId, { ...readInline(files), base }, 'publish');
    },

    addDirectory: async (accountId, directory) =>
      addWhole(intake(), accountId, await readDirectory(config, directory), 'build'),

    addArchive: (accountId, upload, scope) =>
      receive(accountId, upload, async (body, spool) => {
        const { unpack } = await import('./archives/unpack.js');
        const { notes, ...source } = await unpack(config, body, spool);
        return { digest: await addWhole(intake(scope), accountId, source, 'upload'), notes };
      }),

    addBlobs: (accountId, upload, scope) =>
      receive(accountId, upload, async (body, spool) =>
        addBlobs(intake(scope), accountId, await readBatch(config, body, spool)),
      ),

    addManifest: (accountId, body, scope) => addDescribed(intake(scope), accountId, body),

    keep: (accountId, digest, scope) => keep(intake(scope), accountId, digest),

    withdraw: (accountId, digest) => withdraw(ledger, accountId, digest),

    checkout: (accountId, files, directory) => checkout(reader, accountId, files, directory),

    async collect(accountId, inUse) {
      await collect({ ...ledger, deployedGraceMs: config.deployedSourceGraceSeconds * 1000 }, accountId, inUse);
      await sweepTemporaries(spools);
    },

    storedBytes: (accountId) => storedBytes(database, accountId),
  };
}
