import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import envPaths from 'env-paths';
import { sha256 } from '../../files/hash-file.js';

const KEPT_MS = 30 * 86_400_000;

/**
 * A file as it was uploaded. It is unchanged while its size, times and inode are; unlike the time of modification, the
 * time of change cannot be set back. `changedAt` is 0 where the file was too fresh for that to be trusted.
 */
export type Seen = [
  hash: string,
  size: number,
  executable: 0 | 1,
  modifiedAt: number,
  changedAt: number,
  inode: number,
];

export interface LastUpload {
  digest: string;
  files: [path: string, ...Seen][];
  links: [path: string, target: string][];
}

/** Where this user keeps what was last uploaded from a folder to a server. */
export function recordPath(env: NodeJS.ProcessEnv, root: string, url: string): string {
  const cache = env.XDG_CACHE_HOME ? join(env.XDG_CACHE_HOME, 'shiponce') : envPaths('shiponce', { suffix: '' }).cache;
  return join(cache, 'uploads', sha256(JSON.stringify([root, url])));
}

/** The record only saves time, so one that is missing or damaged is no fault. It starts with its own checksum. */
export function readRecord(path: string): LastUpload | undefined {
  try {
    const bytes = readFileSync(path);
    if (bytes.toString('latin1', 0, 64) === sha256(bytes.subarray(64))) return JSON.parse(bytes.toString('utf8', 64));
  } catch {}
  return undefined;
}

/** Nor is a cache folder that cannot be written. A folder's first record clears out those long unused. */
export function writeRecord(path: string, upload: LastUpload, first: boolean): void {
  try {
    const folder = dirname(path);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const json = JSON.stringify(upload);
    writeFileSync(`${path}.${process.pid}`, sha256(json) + json);
    renameSync(`${path}.${process.pid}`, path);
    for (const name of first ? readdirSync(folder) : []) {
      if (statSync(join(folder, name)).mtimeMs < Date.now() - KEPT_MS) rmSync(join(folder, name));
    }
  } catch {}
}
