import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { brotliCompress, constants, gzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { SourceReader } from '../../sources/sources.js';

const CACHE_BYTES = 32 * 1024 * 1024;

export type Coding = 'br' | 'gzip';

/** Bytes to send: a stored file as it is, or compressed by us. */
export interface Body {
  key: string;
  accountId: string;
  hash: string;
  compress: Coding | undefined;
}

export const bodyOf = (accountId: string, hash: string, compress?: Coding): Body => ({
  key: [accountId, hash, compress].join(' '),
  accountId,
  hash,
  compress,
});

/** The bytes of the files most in demand. However many ask at once, a file is read and compressed once. */
export class Bodies {
  readonly #cache: LRUCache<string, Buffer, Body>;

  constructor(reader: SourceReader) {
    // Compression shares Node's four pool threads with every file read.
    const inTurn = pLimit(2);
    const read = async ({ accountId, hash }: Body) => readFile(await reader.localPath(accountId, hash));
    this.#cache = new LRUCache({
      max: 10_000,
      maxSize: CACHE_BYTES,
      sizeCalculation: (bytes) => bytes.length + 256,
      ignoreFetchAbort: true,
      fetchMethod: (_key, _stale, { context: body }) =>
        body.compress ? inTurn(async () => compressed(await read(body), body.compress)) : read(body),
    });
  }

  get bytes(): number {
    return this.#cache.calculatedSize;
  }

  peek(body: Body): Buffer | undefined {
    return this.#cache.get(body.key);
  }

  load(body: Body): Promise<Buffer> {
    return this.#cache.forceFetch(body.key, { context: body });
  }
}

async function compressed(bytes: Buffer, coding: Coding | undefined): Promise<Buffer> {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length };
  const result = await (coding === 'br' ? promisify(brotliCompress)(bytes, { params }) : promisify(gzip)(bytes));
  // A copy, since zlib returns a slice of a larger buffer that the cache would keep without counting it.
  return Buffer.alloc(result.length, result);
}
