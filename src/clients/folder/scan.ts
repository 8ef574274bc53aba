import { lstatSync, readFileSync, type Stats } from 'node:fs';
import { hashFile, sha256 } from '../../files/hash-file.js';
import { isBackup, readStart } from '../../files/server-files.js';
import type { LastUpload } from './last-upload.js';

/** Files up to this size are read whole, which is several times quicker than a stream. */
export const SMALL_FILE_BYTES = 8 * 1024 * 1024;

type File = LastUpload['files'][number];

/**
 * Hashes the files, but for those that are as they were. Such a file keeps its very entry of `before`. A server's
 * backups are set aside.
 */
export async function scan(root: string, paths: string[], before: ReadonlyMap<string, File>, signal?: AbortSignal) {
  const startedAt = Date.now();
  const files: File[] = [];
  const backups: string[] = [];
  for (const path of paths) {
    const absolute = `${root}/${path}`;
    const stats = lstatSync(absolute);
    const known = before.get(path);
    if (known && isAsSeen(known, stats)) {
      files.push(known);
      continue;
    }
    const bytes = stats.size > SMALL_FILE_BYTES ? undefined : readFileSync(absolute);
    if (isBackup(bytes ?? readStart(absolute))) {
      backups.push(path);
      continue;
    }
    const hash = bytes ? sha256(bytes) : (await hashFile(absolute, signal)).hash;
    // Another edit within the same tick of the file system's clock would leave the times as they are.
    const tickMs = stats.ctimeMs % 10 === 0 ? 2000 : 50;
    const changedAt = stats.ctimeMs < startedAt - tickMs ? microseconds(stats.ctimeMs) : 0;
    files.push([path, hash, stats.size, stats.mode & 0o100 ? 1 : 0, microseconds(stats.mtimeMs), changedAt, stats.ino]);
  }
  return { files, backups };
}

const microseconds = (ms: number) => Math.round(ms * 1000);

const isAsSeen = ([, , size, , modifiedAt, changedAt, inode]: File, stats: Stats) =>
  changedAt !== 0 &&
  changedAt === microseconds(stats.ctimeMs) &&
  modifiedAt === microseconds(stats.mtimeMs) &&
  size === stats.size &&
  inode === stats.ino;
