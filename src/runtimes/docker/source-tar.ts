import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { TAR_END, tarEntry } from '../../files/tar.js';
import type { Entry } from '../../sources/manifest.js';
import type { BuildJob } from '../runtime.js';

const READ_WHOLE_BYTES = 2 ** 20;

export type TarEntry = [path: string, entry: Entry | { text: string } | { folder: true }];

/** A tar made straight from the blobs, with every folder in it, all owned by `owner`. */
export function sourceTar(source: BuildJob['source'], entries: Iterable<TarEntry>, owner: number): Readable {
  const common = { uid: owner, gid: owner, mtime: new Date() };
  const folders = new Set(['.']);

  async function* folder(path: string): AsyncGenerator<Uint8Array> {
    if (folders.has(path)) return;
    folders.add(path);
    yield* folder(posix.dirname(path));
    yield* tarEntry({ ...common, path, type: 'Directory', mode: 0o755 });
  }

  async function* all() {
    for (const [path, entry] of entries) {
      yield* folder(posix.dirname(path));
      if ('folder' in entry) yield* folder(path);
      else if ('text' in entry) {
        const bytes = Buffer.from(entry.text);
        yield* tarEntry({ ...common, path, size: bytes.length, mode: 0o644 }, [bytes]);
      } else if ('link' in entry) {
        yield* tarEntry({ ...common, path, type: 'SymbolicLink', linkpath: entry.link, mode: 0o777 });
      } else {
        const file = await source.localPath(entry.hash);
        const header = { ...common, path, size: entry.size, mode: entry.executable ? 0o755 : 0o644 };
        yield* tarEntry(header, entry.size <= READ_WHOLE_BYTES ? [await readFile(file)] : chunksOf(file));
      }
    }
    yield TAR_END;
  }

  return Readable.from(all(), { objectMode: false });
}

/** Opens the file only when it is read. */
async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  yield* createReadStream(file);
}
