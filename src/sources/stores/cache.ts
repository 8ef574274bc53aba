import { mkdir, readdir, rename, stat, unlink, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifAbsent } from '../../errors/if-absent.js';
import { inParallel } from '../../files/in-parallel.js';
import { FILES_AT_ONCE, sweepTemporaries, withTemporary } from './local-files.js';
import { type BlobStore, checkedKey } from './store.js';

/** Whoever was just given a path has this long to open it. */
const JUST_USED_MS = 2000;
const BLOCK = 4096;

/**
 * Local copies of a remote store's objects; those used longest ago make room. The folder is its own index, with a
 * file's time as its last use, so that processes can share it and a restart finds it warm.
 */
export async function openCache(
  root: string,
  maxBytes: number,
  read: BlobStore['read'],
): Promise<Pick<BlobStore, 'localPath' | 'sweep'>> {
  const folder = join(root, 'blobs');
  const incoming = join(root, 'incoming');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const fetching = new Map<string, Promise<void>>();
  const headroom = maxBytes / 10;
  // Unknown at the start, so the first fetch looks.
  let grown = Number.POSITIVE_INFINITY;

  async function trim() {
    grown = 0;
    const files: { path: string; size: number; usedAt: number }[] = [];
    await inParallel(await readdir(folder), FILES_AT_ONCE, async (name) => {
      const path = join(folder, name);
      const stats = await stat(path).catch(ifAbsent);
      if (stats) files.push({ path, size: Math.max(stats.size, BLOCK), usedAt: stats.mtimeMs });
    });
    let excess = files.reduce((sum, { size }) => sum + size, 0) - (maxBytes - headroom);
    for (const { path, size } of files.sort((a, b) => a.usedAt - b.usedAt)) {
      if (excess <= 0) return;
      const stats = await stat(path).catch(ifAbsent);
      if (stats && Math.abs(Date.now() - stats.mtimeMs) < JUST_USED_MS) continue;
      await unlink(path).catch(ifAbsent);
      excess -= size;
    }
    grown += Math.max(excess, 0);
  }

  const fetchTo = (path: string, key: string) =>
    withTemporary(incoming, async (partial) => {
      await writeFile(partial, await read(key), { flush: true });
      const { size } = await stat(partial);
      await rename(partial, path);
      grown += Math.max(size, BLOCK);
      if (grown > headroom) await trim();
    });

  return {
    async localPath(key) {
      const path = join(folder, checkedKey(key).replace('/', '.'));
      const markUsed = () => utimes(path, new Date(), new Date()).then(() => true, ifAbsent);
      while (!(await markUsed())) {
        const fetched = fetching.get(key) ?? fetchTo(path, key).finally(() => fetching.delete(key));
        fetching.set(key, fetched);
        await fetched;
      }
      return path;
    },
    sweep: () => sweepTemporaries(incoming),
  };
}
