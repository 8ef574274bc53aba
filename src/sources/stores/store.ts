import type { Readable } from 'node:stream';

/** A store gives up on removing an object after this long. */
export const REMOVE_MS = 10_000;

export type Bytes = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

export interface NewBlob {
  key: string;
  size: number;
  /** May be called again, if a write is retried. */
  open(): Bytes | Promise<Bytes>;
}

/** Objects that never change, by a key of the form `<account id>/<SHA-256 of the bytes>`. */
export interface BlobStore {
  list(): AsyncIterable<{ key: string; size: number }>;
  /** Throws `BlobMissing`. */
  read(key: string): Promise<Readable>;
  /** Resolves once all are durable; none is ever seen in part. Many in one call cost far less than a call each. */
  write(blobs: NewBlob[]): Promise<void>;
  /** A key that is already gone is no error. */
  remove(key: string): Promise<void>;
  /** Where to read the object on this machine. Open it at once, as a cache may drop it later. */
  localPath(key: string): Promise<string>;
  /** Removes the temporary files that dead processes left here. */
  sweep(): Promise<void>;
}

export class BlobMissing extends Error {
  override readonly name = 'BlobMissing';

  constructor(key: string) {
    super(`The blob store has no ${key}.`);
  }
}

export const isKey = (key: string) => /^[\w-]+\/[a-f0-9]{64}$/.test(key);

export function checkedKey(key: string): string {
  if (!isKey(key)) throw new BlobMissing(JSON.stringify(key));
  return key;
}

export const keyOf = (accountId: string, hash: string) => `${accountId}/${hash}`;
