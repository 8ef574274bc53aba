import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';

/** Files are stored in pieces of this size, so that a large one which changed a little shares the rest. */
export const CHUNK_BYTES = 256 * 1024;
/** Beyond this many new objects, flushing the file system is faster than flushing each. */
const FLUSH_EACH = 100;

/** A part of a volume's index: the object that lists its entries, and the sum of their stamps. */
export interface ShardRef {
  object: string;
  digest: number;
  files: number;
  bytes: number;
}

/** One snapshot. */
export interface Manifest {
  /** By the volume's id, and then by the shard's number. */
  volumes: Record<string, Record<number, ShardRef>>;
  /** The objects that make up a dump of the database. */
  dump?: string[];
}

export const hashOf = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

/**
 * A project's snapshots: `objects/` holds bytes by their hash, and `manifests/` a file for each snapshot. Objects are
 * copies and never change. They wait in `incoming/` until they are on disk, so that a crash leaves no broken one.
 */
export class Store {
  readonly #incoming = new Map<string, number>();

  constructor(private readonly root: string) {
    for (const folder of ['objects', 'manifests']) fs.mkdirSync(join(root, folder), { recursive: true, mode: 0o700 });
  }

  /** Keeps bytes until `commit`, and gives their hash. */
  put(bytes: Uint8Array): string {
    const hash = hashOf(bytes);
    if (this.#incoming.has(hash) || fs.existsSync(`${this.root}/objects/${hash}`)) return hash;
    if (this.#incoming.size === 0) fs.mkdirSync(join(this.root, 'incoming'), { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${this.root}/incoming/${hash}`, bytes, { mode: 0o600 });
    this.#incoming.set(hash, bytes.length);
    return hash;
  }

  get(hash: string): Buffer {
    const bytes = fs.readFileSync(`${this.root}/${this.#incoming.has(hash) ? 'incoming' : 'objects'}/${hash}`);
    if (hashOf(bytes) !== hash) throw new Error(`The snapshot is damaged: object ${hash} has changed on disk.`);
    return bytes;
  }

  /** Writes a manifest, with those of the incoming objects that it needs. Returns how many bytes they add. */
  commit(id: string, manifest: Manifest, needed: Set<string>): number {
    const added = [...this.#incoming].filter(([hash]) => needed.has(hash));
    const incoming = join(this.root, 'incoming');
    if (added.length <= FLUSH_EACH) for (const [hash] of added) flush(join(incoming, hash));
    else flushAll(incoming);
    for (const [hash] of added) fs.renameSync(`${incoming}/${hash}`, `${this.root}/objects/${hash}`);
    if (added.length > 0) flush(join(this.root, 'objects'));

    const partial = join(this.root, 'manifest.partial');
    fs.writeFileSync(partial, JSON.stringify(manifest), { mode: 0o600, flush: true });
    fs.renameSync(partial, this.#manifestPath(id));
    flush(join(this.root, 'manifests'));
    this.dropIncoming();
    return added.reduce((sum, [, size]) => sum + size, 0);
  }

  dropIncoming(): void {
    this.#incoming.clear();
    fs.rmSync(join(this.root, 'incoming'), { recursive: true, force: true });
  }

  has = (id: string) => fs.existsSync(this.#manifestPath(id));

  manifest(id: string): Manifest {
    if (!this.has(id)) throw new Error(`The files of snapshot ${id} are not on this machine.`);
    return JSON.parse(fs.readFileSync(this.#manifestPath(id), 'utf8'));
  }

  ids = () => fs.readdirSync(join(this.root, 'manifests'));

  /** Removes the other snapshots, and then the other objects. Returns the bytes that stay. */
  keepOnly(ids: string[], objects: Set<string>): number {
    for (const id of this.ids()) if (!ids.includes(id)) fs.rmSync(this.#manifestPath(id));
    flush(join(this.root, 'manifests'));
    this.dropIncoming();
    let bytes = 0;
    for (const hash of fs.readdirSync(join(this.root, 'objects'))) {
      const path = `${this.root}/objects/${hash}`;
      if (objects.has(hash)) bytes += fs.statSync(path).size;
      else fs.unlinkSync(path);
    }
    return bytes;
  }

  #manifestPath(id: string): string {
    return join(this.root, 'manifests', id);
  }
}

export function flush(path: fs.PathLike): void {
  const fd = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Flushes the whole file system that holds a folder. */
export function flushAll(folder: string): void {
  if (spawnSync('sync', ['-f', folder]).status !== 0) spawnSync('sync');
}
