import { sourceOperations } from '../../../contract/operations/sources.js';
import type { ManifestAnswer, ManifestBody, ManifestEntry } from '../../../contract/sources.js';
import { inParallel } from '../../../files/in-parallel.js';
import { ApiError, hasCode } from '../api-error.js';
import { method } from '../call.js';
import type { Http } from '../http.js';

const BATCH_BYTES = 8 * 1024 * 1024;
const BATCH_FILES = 5000;
const BATCHES_AT_ONCE = 3;
const ROUNDS = 6;

export interface UploadProgress {
  sentBytes: number;
  /** Of the files that the server lacks. */
  totalBytes: number;
}

export interface UploadOptions {
  signal?: AbortSignal;
  onProgress?(progress: UploadProgress): void;
}

export interface Uploaded {
  /** Publish it as `source: { digest }`. */
  digest: string;
  sentFiles: number;
  sentBytes: number;
}

export interface HashedSource {
  entries(): ManifestEntry[];
  read(file: HashedFile): Promise<Uint8Array | Blob>;
  /** The same source as changes to an earlier one. */
  delta?: ManifestBody;
}

type HashedFile = Extract<ManifestEntry, { hash: string }>;

/** Describes a source and sends the files that the server lacks, until it has them all. */
export async function sendSource(http: Http, source: HashedSource, options: UploadOptions): Promise<Uploaded> {
  const { signal } = options;
  const addManifest = method(http, sourceOperations['sources.addManifest']);
  const addBlobs = method(http, sourceOperations['sources.addBlobs']);
  const sent = { sentFiles: 0, sentBytes: 0 };
  let described = source.delta ?? { files: source.entries() };

  async function describe(): Promise<ManifestAnswer> {
    try {
      return await addManifest(described, { signal });
    } catch (error) {
      if (!described.base || !hasCode(error, 'source_not_found')) throw error;
      described = { files: source.entries() };
      return describe();
    }
  }

  for (let round = 0; round < ROUNDS; round++) {
    const { digest, missing } = await describe();
    if (digest) return { digest, ...sent };
    const wanted = new Set(missing);
    const files = described.files.filter((file): file is HashedFile => 'hash' in file && wanted.delete(file.hash));
    const totalBytes = sent.sentBytes + sizeOf(files);
    options.onProgress?.({ sentBytes: sent.sentBytes, totalBytes });
    await inParallel(batchesOf(files), BATCHES_AT_ONCE, async (batch) => {
      await addBlobs(await bodyOf(batch, source), { signal });
      sent.sentFiles += batch.length;
      sent.sentBytes += sizeOf(batch);
      options.onProgress?.({ sentBytes: sent.sentBytes, totalBytes });
    });
  }
  throw new ApiError(
    'source_not_found',
    'The server drops files before the upload is complete. Its operator should raise SHIPONCE_SOURCE_GRACE_SECONDS.',
  );
}

const sizeOf = (files: HashedFile[]) => files.reduce((sum, { size }) => sum + size, 0);

function* batchesOf(files: HashedFile[]): Generator<HashedFile[]> {
  let batch: HashedFile[] = [];
  let bytes = 0;
  for (const file of files) {
    if (batch.length === BATCH_FILES || (batch.length > 0 && bytes + file.size > BATCH_BYTES)) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    batch.push(file);
    bytes += file.size;
  }
  if (batch.length > 0) yield batch;
}

async function bodyOf(batch: HashedFile[], source: HashedSource): Promise<Uint8Array | Blob> {
  const encoder = new TextEncoder();
  const parts: (Uint8Array | Blob)[] = [];
  for (const file of batch) {
    const bytes = await source.read(file);
    if ((bytes instanceof Uint8Array ? bytes.length : bytes.size) !== file.size) {
      throw new ApiError('hash_mismatch', `${file.path} changed while it was being uploaded. Publish again.`);
    }
    parts.push(encoder.encode(`${file.hash} ${file.size}\n`), bytes);
  }
  if (!parts.every((part) => part instanceof Uint8Array)) return new Blob(parts as BlobPart[]);
  // The CLI saves the time that Node takes to load Blob.
  const body = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    body.set(part, at);
    at += part.length;
  }
  return body;
}
