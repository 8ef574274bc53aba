import { createCipheriv, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  digestOf,
  type Entries,
  type Entry,
  onDisk,
  readShard,
  SHARDS,
  shardOf,
  stampOf,
  UNSURE,
  unlessGone,
  writeShard,
} from './entries.js';
import { READ, readAt, SqliteLog } from './sqlite-log.js';
import { CHUNK_BYTES, type ShardRef, type Store } from './store.js';
import { Survey } from './survey.js';

/** A file that changed this shortly before it was read could change again and keep its `ctime`. */
const TICK_MS = 20;
/** From this size on, a file is worth more than reading it whole in the pause. */
const LARGE_BYTES = 8 * 2 ** 20;
/** What is read in a pause is stored after it, up to this much. */
const HELD_BYTES = 128 * 2 ** 20;
/** Opening a file takes about as long as reading this much. */
const BYTES_PER_FILE = 64 * 1024;

const KEY = randomBytes(16);
const buffer = Buffer.allocUnsafe(CHUNK_BYTES);

/** GMAC under a key that never leaves this process. It tells whether a chunk has changed several times faster than SHA-256. */
function fingerprintOf(chunk: Buffer): string {
  const mac = createCipheriv('aes-128-gcm', KEY, Buffer.alloc(12)).setAAD(chunk);
  mac.final();
  return mac.getAuthTag().toString('latin1');
}

/** Copies a volume while its app runs, and then only what has changed, until a short pause can take in the rest. */
export class Capture {
  readonly #survey: Survey;
  /** The shards that have been read, as they are now. */
  readonly #shards = new Map<number, Entries>();
  /** Paths whose entries are behind. */
  readonly #stale = new Set<string>();
  /** Stamps as they were when this capture read the file. Events cover what `UNSURE` does between captures. */
  readonly #read = new Map<string, number>();
  readonly #logs = new Map<string, SqliteLog>();
  /** Of large files: each chunk's hash by its fingerprint. */
  readonly #known = new Map<string, string>();
  /** Storing that waits for the end of the pause. */
  readonly #later: (() => void)[] = [];
  #heldBytes = 0;

  constructor(
    private readonly store: Store,
    private readonly root: string,
    private readonly base: Record<number, ShardRef>,
  ) {
    this.#survey = new Survey(root, { watch: true });
    for (let shard = 0; shard < SHARDS; shard++) this.#survey.touched.add(shard);
  }

  /** Finds what has changed, and says how many bytes' worth of work it would be in a pause. */
  look(): number {
    const { stamps, touched } = this.#survey;
    for (const path of this.#survey.update()) {
      // An event is surer than a stamp.
      if (stamps[shardOf(path)]?.has(path)) this.#stale.add(path);
    }
    for (const shard of touched) this.#compare(shard);
    touched.clear();

    let work = 0;
    for (const [path, log] of this.#logs) {
      log.poll();
      // Until it is patched, the copy of a followed database may be torn.
      this.#stale.add(path).add(`${path}-wal`);
    }
    for (const path of this.#stale) {
      const stats = unlessGone(() => fs.lstatSync(onDisk(this.root, path)));
      work += BYTES_PER_FILE + (stats && !this.#logOf(path, stats) ? this.#lengthOf(path, stats) : 0);
    }
    return work;
  }

  /** Copies what `look` found, while the app runs. */
  async copy(): Promise<void> {
    let restedAt = performance.now();
    for (const path of this.#takeStale()) {
      for (const _ of this.#refresh(path, false)) {
        if (performance.now() - restedAt < 2) continue;
        await nextTurn();
        restedAt = performance.now();
      }
    }
  }

  /** Reads what `look` found, while the app is paused. */
  copyPaused(): void {
    for (const path of this.#takeStale()) for (const _ of this.#refresh(path, true));
  }

  /** Stores the index, and adds the objects that it may newly need to `needed`. */
  finish(needed: Set<string>): Record<number, ShardRef> {
    this.close();
    for (const step of this.#later.splice(0)) step();
    const shards = { ...this.base };
    for (const [shard, entries] of this.#shards) {
      delete shards[shard];
      if (entries.size === 0) continue;
      shards[shard] = writeShard(this.store, entries);
      needed.add(shards[shard].object);
      for (const { chunks = [] } of entries.values()) for (const chunk of chunks) needed.add(chunk);
    }
    return shards;
  }

  close(): void {
    this.#survey.close();
    for (const log of this.#logs.values()) log.close();
    this.#logs.clear();
  }

  #takeStale(): string[] {
    const paths = [...this.#stale];
    this.#stale.clear();
    return paths;
  }

  #compare(shard: number): void {
    const stamps = this.#survey.stamps[shard] as Map<string, number>;
    if (!this.#shards.has(shard) && digestOf(stamps.values()) === (this.base[shard]?.digest ?? 0)) return;
    const entries = this.#entries(shard);
    for (const path of entries.keys()) if (!stamps.has(path)) this.#stale.add(path);
    for (const [path, stamp] of stamps) {
      if (stamp !== (this.#read.get(path) ?? entries.get(path)?.stamp)) this.#stale.add(path);
    }
  }

  #entries(shard: number): Entries {
    const entries = this.#shards.get(shard) ?? readShard(this.store, this.base[shard]);
    this.#shards.set(shard, entries);
    return entries;
  }

  /** Brings one entry up to date. It yields wherever other work may have a turn. */
  *#refresh(path: string, paused: boolean): Generator<void> {
    const shard = shardOf(path);
    const entries = this.#entries(shard);
    const before = entries.get(path);
    const place = onDisk(this.root, path);
    const stats = this.#survey.stamps[shard]?.has(path) ? unlessGone(() => fs.lstatSync(place)) : undefined;
    const log = stats && this.#logOf(path, stats);
    log?.collect({ paused });
    const isPatched = log && !log.lost;
    if (!isPatched) {
      this.#logs.get(path)?.close();
      this.#logs.delete(path);
    }
    entries.delete(path);
    this.#read.delete(path);
    if (!stats) return;

    const { mode, uid, gid, mtimeMs, size } = stats;
    const stamp = stampOf(path, stats);
    const isSure = stats.isDirectory() || Date.now() - stats.ctimeMs > TICK_MS;
    const entry: Entry = { stamp: isSure ? stamp : UNSURE, mode, uid, gid, mtimeMs, size };
    if (isPatched) {
      entry.chunks = before?.chunks;
      if (paused) this.#later.push(() => this.#patch(entry, log.patches));
      else entry.stamp = UNSURE;
    } else if (stats.isFile()) {
      const followed = !paused && size >= LARGE_BYTES ? SqliteLog.follow(place) : undefined;
      if (followed) this.#logs.set(path, followed);
      yield* this.#readFile(path, entry, this.#lengthOf(path, stats), paused);
    } else if (stats.isSymbolicLink()) {
      entry.target = unlessGone(() => fs.readlinkSync(place, 'latin1'));
    }
    if (stats.isDirectory() || entry.chunks || entry.target) {
      entries.set(path, entry);
      this.#read.set(path, isSure || this.#survey.isWatching ? stamp : UNSURE);
    }
    yield;
  }

  #logOf(path: string, stats: fs.Stats): SqliteLog | undefined {
    const log = this.#logs.get(path);
    return log && !log.lost && log.isOf(stats) ? log : undefined;
  }

  /** A log keeps its greatest length for good, though little of it may be in use. */
  #lengthOf(path: string, { size }: fs.Stats): number {
    const log = path.endsWith('-wal') ? this.#logs.get(path.slice(0, -4)) : undefined;
    return log && !log.lost ? Math.min(size, log.logBytes) : size;
  }

  *#readFile(path: string, entry: Entry, length: number, paused: boolean): Generator<void> {
    const fd = unlessGone(() => fs.openSync(onDisk(this.root, path), READ));
    if (fd === undefined) return;
    try {
      if (!fs.fstatSync(fd).isFile()) return;
      const mayBeMapped = this.#survey.mapped.has(path) && !this.#logs.has(path);
      if (length < entry.size || (paused && mayBeMapped)) entry.stamp = UNSURE;
      // Once its pages are clean, the next write through a map moves `ctime`.
      else if (mayBeMapped) fs.fdatasyncSync(fd);
      const chunks: string[] = [];
      for (entry.size = 0; entry.size < length; ) {
        const chunk = readAt(fd, entry.size, Math.min(CHUNK_BYTES, length - entry.size), buffer);
        if (chunk.length > 0) this.#keep(chunk, chunks, { paused, isLarge: length >= LARGE_BYTES });
        entry.size += chunk.length;
        if (chunk.length < CHUNK_BYTES) break;
        yield;
      }
      entry.chunks = chunks;
    } finally {
      fs.closeSync(fd);
    }
  }

  #keep(chunk: Buffer, chunks: string[], { paused, isLarge }: { paused: boolean; isLarge: boolean }): void {
    const fingerprint = isLarge ? fingerprintOf(chunk) : '';
    const index = chunks.push(this.#known.get(fingerprint) ?? '') - 1;
    if (chunks[index]) return;
    if (paused && this.#heldBytes < HELD_BYTES) {
      const copy = Buffer.from(chunk);
      this.#heldBytes += copy.length;
      this.#later.push(() => chunks.splice(index, 1, this.store.put(copy)));
      return;
    }
    chunks[index] = this.store.put(chunk);
    if (isLarge) this.#known.set(fingerprint, chunks[index]);
  }

  /** Lays pages over the copy of a database, and gives it its final size. No page spans two chunks. */
  #patch(entry: Entry, patches: Map<number, Buffer>): void {
    const copied = entry.chunks ?? [];
    const byChunk = new Map<number, [number, Buffer][]>();
    for (const [offset, page] of patches) {
      const index = Math.floor(offset / CHUNK_BYTES);
      byChunk.set(index, [...(byChunk.get(index) ?? []), [offset % CHUNK_BYTES, page]]);
    }
    const count = Math.ceil(entry.size / CHUNK_BYTES);
    entry.chunks = Array.from({ length: count }, (_, index) => {
      const hash = copied[index];
      if (hash && !byChunk.has(index) && index < Math.min(count, copied.length) - 1) return hash;
      const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, entry.size - index * CHUNK_BYTES));
      if (hash) this.store.get(hash).copy(chunk);
      for (const [offset, page] of byChunk.get(index) ?? []) if (offset < chunk.length) page.copy(chunk, offset);
      return this.store.put(chunk);
    });
  }
}
