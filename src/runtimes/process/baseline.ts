import { createHash } from 'node:crypto';
import { createReadStream, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { ifAbsent } from '../../errors/if-absent.js';
import { isDisposable } from '../files/file-kinds.js';
import { ensureFile } from './folders.js';
import { readRecord } from './records.js';

/** In a release's folder: the list of its files as built, which of them are links now, and the seeds that made way. */
export const RECORDS_FOLDER = '/.shiponce-files';

/** A walk's files are looked at without the thread pool, which is several times cheaper. Other work gets a turn this often. */
const TURN_MS = 4;
const SMALL_BYTES = 256 * 1024;

const statsOf = (file: string) => lstatSync(file, { throwIfNoEntry: false });

interface Built {
  size: number;
  mtimeMs: number;
  hash: string;
}

/** By path in the release, with a leading slash. */
export type Baseline = Map<string, Built>;

/** The files and links at or below a path of the release, but for the disposable ones. */
export async function* walk(release: string, folder = ''): AsyncGenerator<{ path: string; isLink: boolean }> {
  const entries = await readdir(release + folder, { withFileTypes: true }).catch(ifAbsent);
  let turnAt = performance.now();
  for (const entry of entries ?? []) {
    if (performance.now() - turnAt > TURN_MS) {
      await setImmediate();
      turnAt = performance.now();
    }
    const path = `${folder}/${entry.name}`;
    if (!entry.isDirectory()) {
      if (entry.isFile() || entry.isSymbolicLink()) yield { path, isLink: entry.isSymbolicLink() };
    } else if (path !== RECORDS_FOLDER && !isDisposable(path)) yield* walk(release, path);
  }
}

/** The same hash as `merge` gives a file. */
async function hashOf(file: string): Promise<string> {
  const hash = createHash('sha256');
  if (lstatSync(file).isSymbolicLink()) hash.update(readlinkSync(file));
  for (const part of [file, `${file}-wal`]) {
    const stats = statsOf(part);
    if (!stats?.isFile()) continue;
    if (stats.size <= SMALL_BYTES) hash.update(readFileSync(part));
    else for await (const bytes of createReadStream(part)) hash.update(bytes);
  }
  return hash.digest('hex');
}

/**
 * The release's files as they were built, which are noted before anything first runs in it. If something has run
 * already, what is newer than `builtAt` is the app's.
 */
export async function baselineOf(release: string, builtAt = Number.POSITIVE_INFINITY): Promise<Baseline> {
  const record = join(release, RECORDS_FOLDER, 'built.json');
  const text = readRecord(record);
  if (text) return new Map(JSON.parse(text));

  const baseline: Baseline = new Map();
  for await (const { path } of walk(release)) {
    const stats = statsOf(release + path);
    if (!stats) continue;
    const { size, mtimeMs, birthtimeMs } = stats;
    if (mtimeMs <= builtAt) baseline.set(path, { size, mtimeMs, hash: await hashOf(release + path) });
    else if (birthtimeMs > 0 && birthtimeMs <= builtAt) baseline.set(path, { size: -1, mtimeMs: 0, hash: 'unknown' });
  }
  await ensureFile(record, JSON.stringify([...baseline]));
  return baseline;
}

export async function isAsBuilt(file: string, built: Built): Promise<boolean> {
  const stats = statsOf(file);
  if (stats?.size !== built.size) return false;
  return stats.mtimeMs === built.mtimeMs || (await hashOf(file).catch(ifAbsent)) === built.hash;
}
