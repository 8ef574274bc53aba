import type { Stats } from 'node:fs';
import type { ShardRef, Store } from './store.js';

/** An index is split by a hash of the path, so that a snapshot reads and writes only the parts in which something changed. */
export const SHARDS = 256;
/** The stamp of a file that may have changed again within the same tick of the clock. No file has it. */
export const UNSURE = 0;
const STAMPS = 2 ** 52;

/** A file, folder or link in a snapshot. */
export interface Entry {
  /** Changes whenever the thing does. */
  stamp: number;
  /** With the bits that tell its type. */
  mode: number;
  uid: number;
  gid: number;
  mtimeMs: number;
  size: number;
  /** A file's content. */
  chunks?: string[];
  /** A link's target. */
  target?: string;
}

/** By path within the volume: empty for the volume itself, and else `/a/b`. Each character stands for one byte. */
export type Entries = Map<string, Entry>;

export function shardOf(path: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < path.length; at++) hash = Math.imul(hash ^ path.charCodeAt(at), 0x01000193);
  return (hash >>> 8) % SHARDS;
}

/** No program can set `ctime`, and every write, rename and change of owner moves it. A folder's is left out, as each new file moves it. */
export function stampOf(path: string, stats: Stats): number {
  const [size, micros] = stats.isDirectory() ? [0, 0] : [stats.size, stats.ctimeMs * 1000];
  let a = 1;
  let b = 2;
  const mix = (value: number) => {
    a = Math.imul(a ^ value, 0x9e3779b1);
    a ^= a >>> 15;
    b = Math.imul(b ^ value, 0x85ebca6b);
    b ^= b >>> 13;
  };
  for (let at = 0; at < path.length; at++) mix(path.charCodeAt(at));
  for (const value of [stats.ino, stats.mode, stats.uid, stats.gid, size, micros % 2 ** 32, micros / 2 ** 32])
    mix(value);
  return (a >>> 6) * 2 ** 26 + (b >>> 6) || 1;
}

export function digestOf(stamps: Iterable<number>): number {
  let sum = 0;
  for (const stamp of stamps) sum = (sum + (stamp || 1)) % STAMPS;
  return sum;
}

export const readShard = (store: Store, shard: ShardRef | undefined): Entries =>
  new Map(shard && JSON.parse(store.get(shard.object).toString()));

export function writeShard(store: Store, entries: Entries): ShardRef {
  const all = [...entries.values()];
  const files = all.filter(({ chunks }) => chunks);
  return {
    object: store.put(Buffer.from(JSON.stringify([...entries]))),
    digest: digestOf(all.map(({ stamp }) => stamp)),
    files: files.length,
    bytes: files.reduce((sum, { size }) => sum + size, 0),
  };
}

/** A name need not be valid UTF-8, so paths are kept as bytes. */
export const onDisk = (root: string, path: string): string | Buffer =>
  /[\x80-\xff]/.test(path) ? Buffer.concat([Buffer.from(root), Buffer.from(path, 'latin1')]) : root + path;

/** Gives undefined where the app has removed or replaced the thing meanwhile. */
export function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ELOOP', 'EINVAL', 'ENXIO'].includes((error as NodeJS.ErrnoException).code ?? ''))
      return undefined;
    throw error;
  }
}
