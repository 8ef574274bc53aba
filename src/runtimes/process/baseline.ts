import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { lstat, readdir, readFile, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { ifAbsent } from '../../errors/if-absent.js';
import { inParallel } from '../../files/in-parallel.js';
import { isDisposable } from '../files/file-kinds.js';
import { ensureFile } from './folders.js';

/** In a release's folder: the list of its files as built, which of them are links now, and the seeds that made way. */
export const RECORDS_FOLDER = '/.shiponce-files';

interface Built {
  size: number;
  mtimeMs: number;
  hash: string;
}

/** By path in the release, with a leading slash. */
export type Baseline = Map<string, Built>;

/** The files and links at or below a path of the release, but for the disposable ones. */
export async function* walk(release: string, folder = ''): AsyncGenerator<{ path: string; isLink: boolean }> {
  for (const entry of (await readdir(release + folder, { withFileTypes: true }).catch(ifAbsent)) ?? []) {
    const path = `${folder}/${entry.name}`;
    if (!entry.isDirectory()) {
      if (entry.isFile() || entry.isSymbolicLink()) yield { path, isLink: entry.isSymbolicLink() };
    } else if (path !== RECORDS_FOLDER && !isDisposable(path)) yield* walk(release, path);
  }
}

/** The same hash as `merge` gives a file. */
async function hashOf(file: string): Promise<string> {
  const hash = createHash('sha256');
  if ((await lstat(file)).isSymbolicLink()) hash.update(await readlink(file));
  for (const part of [file, `${file}-wal`]) {
    if ((await lstat(part).catch(ifAbsent))?.isFile())
      for await (const bytes of createReadStream(part)) hash.update(bytes);
  }
  return hash.digest('hex');
}

/**
 * The release's files as they were built, which are noted before anything first runs in it. If something has run
 * already, what is newer than `builtAt` is the app's.
 */
export async function baselineOf(release: string, builtAt = Number.POSITIVE_INFINITY): Promise<Baseline> {
  const record = join(release, RECORDS_FOLDER, 'built.json');
  const text = await readFile(record, 'utf8').catch(ifAbsent);
  if (text) return new Map(JSON.parse(text));

  const paths: string[] = [];
  for await (const { path } of walk(release)) paths.push(path);
  const baseline: Baseline = new Map();
  await inParallel(paths, 8, async (path) => {
    const stats = await lstat(release + path).catch(ifAbsent);
    if (!stats) return;
    const { size, mtimeMs, birthtimeMs } = stats;
    if (mtimeMs <= builtAt) baseline.set(path, { size, mtimeMs, hash: await hashOf(release + path) });
    else if (birthtimeMs > 0 && birthtimeMs <= builtAt) baseline.set(path, { size: -1, mtimeMs: 0, hash: 'unknown' });
  });
  await ensureFile(record, JSON.stringify([...baseline]));
  return baseline;
}

export async function isAsBuilt(file: string, built: Built): Promise<boolean> {
  const stats = await lstat(file).catch(ifAbsent);
  if (stats?.size !== built.size) return false;
  return stats.mtimeMs === built.mtimeMs || (await hashOf(file).catch(ifAbsent)) === built.hash;
}
