import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { createBrotliDecompress, createGunzip } from 'node:zlib';

/** Gives a local file with a blob's bytes. */
export type LocalPath = (hash: string) => Promise<string>;

export interface File {
  /** Its path in the site, with a leading slash. */
  path: string;
  hash: string;
  size: number;
}

export const PAGE = /\.(html?|xhtml)$/i;
export const SCRIPT = /\.[cm]?[jt]sx?$/i;
export const MEDIA =
  /\.(avif|bmp|eot|flac|gif|glb|ico|jpe?g|m4[asv]|mov|mp[34]|og[gv]|otf|pdf|png|ttf|wav|web[mp]|woff2?)$/i;
export const COMPRESSED = /\.(br|gz)$/i;

const FILES_AT_ONCE = 16;

/** Calls `work` for a few items at a time, and lets the event loop turn in between. */
export async function forEachInTurns<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += FILES_AT_ONCE) {
    if (start > 0) await setImmediate();
    await Promise.all(items.slice(start, start + FILES_AT_ONCE).map(work));
  }
}

/** The first bytes of a file. A `.gz` or `.br` file is unpacked, unless it is not what its name says. */
export async function readStart(localPath: LocalPath, file: File, most: number): Promise<Buffer> {
  const path = await localPath(file.hash);
  const open = () => createReadStream(path, { end: most - 1 });
  if (!COMPRESSED.test(file.path)) return take(open(), most);
  const unpack = /gz$/i.test(file.path) ? createGunzip() : createBrotliDecompress();
  // A failure of either stream reaches `take` through the last one.
  const unpacked = pipeline(createReadStream(path, { end: 2 * most }), unpack, () => {});
  return take(unpacked, most).catch(() => take(open(), most));
}

async function take(stream: Readable, most: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= most) break;
  }
  return Buffer.concat(chunks, Math.min(size, most));
}

/** Names for a message: the first few, and how many more there are. */
export function listed(names: string[], most = 20): string {
  const more = names.length > most ? ` and ${names.length - most} more` : '';
  return names.slice(0, most).join(', ') + more;
}
