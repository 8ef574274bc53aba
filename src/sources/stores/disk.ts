import { mkdir, open, readdir, rename, stat, unlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifAbsent } from '../../errors/if-absent.js';
import { inParallel } from '../../files/in-parallel.js';
import { flush, flushFileSystem, flushFolder } from './flush.js';
import { FILES_AT_ONCE, sweepTemporaries, withTemporary } from './local-files.js';
import { BlobMissing, type BlobStore, checkedKey, isKey } from './store.js';

/** From this many files on, one flush of the whole file system is cheaper than one for each. */
const MANY_FILES = 500;

export async function openDiskStore(root: string): Promise<BlobStore> {
  const incoming = join(root, '.incoming');
  const pathOf = (key: string) => join(root, checkedKey(key));
  if (await mkdir(root, { recursive: true, mode: 0o700 })) await flushFolder(dirname(root));

  return {
    async *list() {
      for (const account of await readdir(root, { withFileTypes: true })) {
        if (!account.isDirectory()) continue;
        const names = await readdir(join(root, account.name));
        for (const key of names.map((name) => `${account.name}/${name}`).filter(isKey)) {
          const stats = await stat(pathOf(key)).catch(ifAbsent);
          if (stats) yield { key, size: stats.size };
        }
      }
    },

    async read(key) {
      const file = await open(pathOf(key)).catch(ifAbsent);
      if (!file) throw new BlobMissing(key);
      return file.createReadStream();
    },

    write: (blobs) =>
      withTemporary(incoming, async (batch) => {
        await mkdir(batch);
        const moves = blobs.map((blob, index) => ({ blob, from: join(batch, String(index)), to: pathOf(blob.key) }));
        await inParallel(moves, FILES_AT_ONCE, async ({ blob, from }) => writeFile(from, await blob.open()));
        if (moves.length < MANY_FILES || !(await flushFileSystem(batch))) {
          await inParallel(moves, FILES_AT_ONCE, ({ from }) => flush(from, 'r+'));
        }
        const folders = new Set(moves.map(({ to }) => dirname(to)));
        for (const folder of folders) await mkdir(folder, { recursive: true });
        await inParallel(moves, FILES_AT_ONCE, ({ from, to }) => rename(from, to));
        await inParallel([...folders, root], FILES_AT_ONCE, flushFolder);
      }),

    remove: (key) => unlink(pathOf(key)).catch(ifAbsent),
    localPath: async (key) => pathOf(key),
    sweep: () => sweepTemporaries(incoming),
  };
}
