import { sourceOperations } from '../../contract/operations/sources.js';
import type { ManifestEntry } from '../../contract/sources.js';
import { method } from './call.js';
import type { Http } from './http.js';
import { sendSource, type Uploaded, type UploadOptions } from './upload/send.js';

export { type Selection, selectFiles } from './upload/select.js';
export type { Uploaded, UploadOptions, UploadProgress } from './upload/send.js';

const HASHED_AT_ONCE = 4 * 1024 * 1024;

export type UploadFile =
  | { path: string; content: string | Uint8Array | Blob; executable?: boolean }
  /** A symbolic link, with its target relative to its folder. */
  | { path: string; link: string };

/** Makes a source of exactly these files, sending only those that the account does not have yet. */
export async function uploadFiles(http: Http, files: UploadFile[], options: UploadOptions = {}): Promise<Uploaded> {
  const contents = new Map<string, Blob>();
  const entries: ManifestEntry[] = [];
  for (const file of files) {
    if ('link' in file) {
      entries.push(file);
      continue;
    }
    const blob = new Blob([file.content as BlobPart]);
    const hash = await hashOf(blob, options.signal);
    contents.set(hash, blob);
    entries.push({ path: file.path, hash, size: blob.size, executable: file.executable });
  }
  return sendSource(http, { entries: () => entries, read: async ({ hash }) => contents.get(hash) as Blob }, options);
}

/** Makes a source of a tar, tar.gz or zip. */
export function uploadArchive(http: Http, body: Blob | Uint8Array, { signal }: Pick<UploadOptions, 'signal'> = {}) {
  return method(http, sourceOperations['sources.addArchive'])(body, { signal });
}

// Web Crypto needs a whole file in memory, and is absent from pages served over plain HTTP.
async function hashOf(blob: Blob, signal?: AbortSignal): Promise<string> {
  const hash = (await import('@noble/hashes/sha2.js')).sha256.create();
  for (let at = 0; at < blob.size; at += HASHED_AT_ONCE) {
    signal?.throwIfAborted();
    hash.update(new Uint8Array(await blob.slice(at, at + HASHED_AT_ONCE).arrayBuffer()));
  }
  return Array.from(hash.digest(), (byte) => byte.toString(16).padStart(2, '0')).join('');
}
