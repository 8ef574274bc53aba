import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { ShiponceError } from '../errors/error.js';
import { hashFile, sha256 } from '../files/hash-file.js';
import type { Bytes } from './stores/store.js';

/** Bytes that the server holds and has hashed itself. */
export interface Content {
  hash: string;
  size: number;
  open(): Bytes;
}

export const contentOf = (bytes: Uint8Array): Content => ({
  hash: sha256(bytes),
  size: bytes.length,
  open: () => [bytes],
});

/** Checked again as it is read, since a build may have left something running that still writes to the file. */
export async function contentOfFile(path: string): Promise<Content> {
  const { hash, size } = await hashFile(path);
  async function* open() {
    const again = createHash('sha256');
    let last: Buffer | undefined;
    for await (const chunk of createReadStream(path, { end: Math.max(size - 1, 0) })) {
      again.update(chunk);
      // A remote store takes the object as whole once it has the last byte, so that waits for the check.
      if (last) yield last;
      last = chunk;
    }
    if (again.digest('hex') !== hash) {
      throw new ShiponceError('hash_mismatch', `${path} changed while it was being stored. Publish again.`);
    }
    if (last) yield last;
  }
  return { hash, size, open };
}
