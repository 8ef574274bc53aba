import { readFile } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { ShiponceError } from '../errors/error.js';
import { decodeManifest, type Manifest } from './manifest.js';
import type { SourceReader } from './sources.js';
import { BlobMissing, type BlobStore, keyOf } from './stores/store.js';

/** Files, over all cached manifests. Each costs about 250 bytes. */
const CACHED_FILES = 120_000;

export const sourceNotFound = (digest: string) =>
  new ShiponceError('source_not_found', `There is no source ${digest}, or it has expired. Upload the files again.`);

export async function readManifest(blobs: BlobStore, accountId: string, digest: string): Promise<Manifest> {
  try {
    return decodeManifest(await readFile(await blobs.localPath(keyOf(accountId, digest)), 'utf8'));
  } catch (error) {
    const absent = error instanceof BlobMissing || (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw absent || error instanceof SyntaxError ? sourceNotFound(digest) : error;
  }
}

export interface CachingReader extends SourceReader {
  /** Saves reading back a manifest that was just stored. */
  remember(accountId: string, digest: string, manifest: Manifest): void;
}

export function createSourceReader({ blobs }: { blobs: BlobStore }): CachingReader {
  const manifests = new LRUCache<string, Manifest, { accountId: string; digest: string }>({
    maxSize: CACHED_FILES,
    sizeCalculation: (manifest) => Math.min(manifest.size + 2, CACHED_FILES),
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => readManifest(blobs, context.accountId, context.digest),
  });
  return {
    manifest: (accountId, digest) => manifests.forceFetch(keyOf(accountId, digest), { context: { accountId, digest } }),
    localPath: (accountId, hash) => blobs.localPath(keyOf(accountId, hash)),
    remember(accountId, digest, manifest) {
      manifests.set(keyOf(accountId, digest), manifest);
    },
  };
}
