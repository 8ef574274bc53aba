import fs from 'node:fs';
import { onDisk, SHARDS, shardOf, stampOf, unlessGone } from './entries.js';

/** A write through a memory map raises no event. Linux notes one in `ctime` at least this often while they go on. */
const MAPPED_MS = 60_000;
const MAPPED_FILES = 32;

/** The kernel drops events silently once this many wait. Only Linux queues each before the call that caused it returns. */
const QUEUE_LENGTH =
  process.platform === 'linux'
    ? Number(unlessGone(() => fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8')) ?? 0)
    : 0;
/** Of all volumes, as they share the queue. */
let events = 0;

/** The stamps of all that is in a volume. If it watches, it keeps them up to date without looking at every file again. */
export class Survey {
  readonly stamps = Array.from({ length: SHARDS }, () => new Map<string, number>());
  /** The shards whose stamps were written since the caller last emptied this. */
  readonly touched = new Set<number>();
  /** The largest files that changed lately, with their sizes. They are looked at again even with no event. */
  readonly mapped = new Map<string, number>();
  readonly #folders = new Map<string, { names: string[]; watcher?: fs.FSWatcher }>();
  readonly #changed = new Set<string>();
  #eventsSeen = events;
  #watching: boolean;
  #smallestMapped = 0;

  constructor(
    private readonly root: string,
    { watch }: { watch: boolean },
  ) {
    this.#watching = watch && QUEUE_LENGTH > 0;
    this.#visit('');
  }

  /** Takes in what has changed, and gives the paths that had events. The event loop must have had a turn since. */
  update(): string[] {
    const isComplete = this.#watching && events - this.#eventsSeen < QUEUE_LENGTH / 2;
    const changed = [...this.#changed];
    const paths = isComplete ? [...changed, ...this.mapped.keys()] : [''];
    this.#eventsSeen = events;
    this.#changed.clear();
    for (const path of paths) {
      // A folder that has become a link or a file has no children, whatever the link leads to.
      if (path === '' || this.#folders.has(path.slice(0, path.lastIndexOf('/')))) this.#visit(path, true);
    }
    return changed;
  }

  get isWatching(): boolean {
    return this.#watching;
  }

  close(): void {
    for (const { watcher } of this.#folders.values()) watcher?.close();
  }

  #visit(path: string, mayBeNew = false): void {
    const stats = unlessGone(() => fs.lstatSync(onDisk(this.root, path)));
    if (!stats || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) {
      this.#forget(path);
      return;
    }
    const shard = shardOf(path);
    const stamps = this.stamps[shard] as Map<string, number>;
    if (mayBeNew && path && !stamps.has(path)) {
      const slash = path.lastIndexOf('/');
      this.#folders.get(path.slice(0, slash))?.names.push(path.slice(slash + 1));
    }
    stamps.set(path, stampOf(path, stats));
    this.touched.add(shard);
    if (stats.isDirectory()) this.#enter(path);
    else this.#leave(path);
    if (stats.size >= 4096 && stats.isFile() && Date.now() - stats.ctimeMs < MAPPED_MS) this.#mayBeMapped(path, stats);
  }

  #enter(path: string): void {
    const before = this.#folders.get(path);
    // Watched before it is listed, so that no change falls between the two.
    const watcher = this.#watch(path);
    before?.watcher?.close();
    const names = unlessGone(() => fs.readdirSync(onDisk(this.root, path), 'latin1')) ?? [];
    this.#folders.set(path, { names, watcher });
    const present = before && new Set(names);
    for (const name of before?.names ?? []) if (!present?.has(name)) this.#forget(`${path}/${name}`);
    for (const name of names) this.#visit(`${path}/${name}`);
  }

  #watch(path: string): fs.FSWatcher | undefined {
    if (!this.#watching) return undefined;
    try {
      return unlessGone(() =>
        fs.watch(onDisk(this.root, path), { encoding: 'latin1' }, (_, name) => {
          events++;
          this.#changed.add(`${path}/${name}`);
        }),
      );
    } catch {
      // The machine has no watches left, so each update looks at everything.
      this.#watching = false;
      return undefined;
    }
  }

  #leave(path: string): void {
    const folder = this.#folders.get(path);
    if (!folder) return;
    this.#folders.delete(path);
    folder.watcher?.close();
    for (const name of folder.names) this.#forget(`${path}/${name}`);
  }

  #forget(path: string): void {
    this.#leave(path);
    this.mapped.delete(path);
    const shard = shardOf(path);
    if (this.stamps[shard]?.delete(path)) this.touched.add(shard);
  }

  #mayBeMapped(path: string, { size }: fs.Stats): void {
    if (this.mapped.size >= MAPPED_FILES && size <= this.#smallestMapped) return;
    this.mapped.set(path, size);
    if (this.mapped.size < MAPPED_FILES) return;
    const bySize = [...this.mapped].sort(([, a], [, b]) => b - a);
    for (const [smaller] of bySize.slice(MAPPED_FILES)) this.mapped.delete(smaller);
    this.#smallestMapped = bySize[MAPPED_FILES - 1]?.[1] ?? 0;
  }
}
