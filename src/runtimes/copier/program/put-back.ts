import fs from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Entry, onDisk, readShard, shardOf } from './entries.js';
import { CHUNK_BYTES, flush, flushAll, type ShardRef, type Store } from './store.js';
import { Survey } from './survey.js';

const ZEROS = Buffer.alloc(CHUNK_BYTES);
/** Beyond this many changes, flushing the file system is faster than flushing each. */
const FLUSH_EACH = 100;

const isFolder = ({ chunks, target }: Entry) => !chunks && !target;

/**
 * Makes a volume hold what a snapshot does, and leaves alone the files that have not changed since. Nothing else may use
 * the volume meanwhile. If it is cut short, running it again with any snapshot gives that one whole.
 */
export async function putBack(store: Store, shards: Record<number, ShardRef>, root: string): Promise<void> {
  const wanted = new Map(Object.values(shards).flatMap((shard) => [...readShard(store, shard)]));
  const { stamps } = new Survey(root, { watch: false });
  const isAsWanted = (path: string) => stamps[shardOf(path)]?.get(path) === wanted.get(path)?.stamp;
  const isRoot = process.getuid?.() === 0;
  // The volume has been given to the user of another image since.
  const { uid: owner } = fs.statSync(root);
  const heir = owner !== 0 && owner !== wanted.get('')?.uid ? owner : undefined;
  const toFlush = new Set<string>();
  const parentOf = (path: string) => path.slice(0, path.lastIndexOf('/'));

  // Children come before their folders, so that no path leads through something that was just removed.
  const surplus = stamps.flatMap((shard) => [...shard.keys()]).filter((path) => path && !isAsWanted(path));
  for (const path of surplus.sort().reverse()) {
    const [place, entry] = [onDisk(root, path), wanted.get(path)];
    if (entry && isFolder(entry) && fs.lstatSync(place).isDirectory()) continue;
    fs.rmSync(place, { recursive: true, force: true });
    toFlush.delete(path);
    toFlush.add(parentOf(path));
  }

  const missing = [...wanted].filter(([path]) => !isAsWanted(path)).sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [path, entry] of missing) {
    const place = onDisk(root, path);
    // A socket or a pipe is in no survey, and may be in the way.
    const present = fs.lstatSync(place, { throwIfNoEntry: false });
    if (present && !present.isDirectory()) fs.unlinkSync(place);
    if (entry.chunks) await writeFile(store, place, entry);
    else if (entry.target) fs.symlinkSync(Buffer.from(entry.target, 'latin1'), place);
    else if (!present?.isDirectory()) fs.mkdirSync(place, 0o700);
    if (!entry.target) toFlush.add(path);
    if (path) toFlush.add(parentOf(path));
  }
  // Modes come last, as a folder's may forbid writing in it.
  for (const [path, { uid, gid, mode, mtimeMs, target }] of missing.reverse()) {
    const place = onDisk(root, path);
    if (isRoot) fs.lchownSync(place, heir ?? uid, gid);
    if (!target) fs.chmodSync(place, mode & 0o7777);
    fs.lutimesSync(place, new Date(), mtimeMs / 1000);
  }

  if (toFlush.size > FLUSH_EACH) flushAll(root);
  else for (const path of toFlush) flush(onDisk(root, path));
}

async function writeFile(store: Store, place: string | Buffer, { chunks = [], size }: Entry): Promise<void> {
  const fd = fs.openSync(place, 'wx', 0o600);
  try {
    for (const [index, hash] of chunks.entries()) {
      const chunk = store.get(hash);
      // A file with holes gets them back.
      for (let done = chunk.equals(ZEROS) ? chunk.length : 0; done < chunk.length; )
        done += fs.writeSync(fd, chunk, done, chunk.length - done, index * CHUNK_BYTES + done);
      // A copier whose server has died must notice that, and stop.
      await nextTurn();
    }
    fs.ftruncateSync(fd, size);
  } finally {
    fs.closeSync(fd);
  }
}
