import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { pack } from 'tar-stream';
import type { Entry } from '../../sources/manifest.js';
import type { BuildJob } from '../runtime.js';

const READ_WHOLE_BYTES = 2 ** 20;

export type TarEntry = [path: string, entry: Entry | { text: string }];

/** A tar made straight from the blobs, with every folder in it, all owned by `owner`. */
export function sourceTar(source: BuildJob['source'], entries: Iterable<TarEntry>, owner: number): Readable {
  const tar = pack();
  const common = { uid: owner, gid: owner, mtime: new Date() };
  const folders = new Set(['.']);
  const add = (header: Parameters<typeof tar.entry>[0], content: string | Buffer = '') =>
    new Promise<void>((resolve, reject) => {
      tar.entry({ ...common, ...header }, content, (error) => (error ? reject(error) : resolve()));
    });

  async function addFolder(name: string): Promise<void> {
    if (folders.has(name)) return;
    folders.add(name);
    await addFolder(posix.dirname(name));
    await add({ name, type: 'directory', mode: 0o755 });
  }

  async function fill(): Promise<void> {
    for (const [name, entry] of entries) {
      await addFolder(posix.dirname(name));
      if ('text' in entry) await add({ name, mode: 0o644 }, entry.text);
      else if ('link' in entry) await add({ name, type: 'symlink', linkname: entry.link, mode: 0o777 });
      else {
        const header = { name, size: entry.size, mode: entry.executable ? 0o755 : 0o644 };
        const file = await source.localPath(entry.hash);
        if (entry.size <= READ_WHOLE_BYTES) await add(header, await readFile(file));
        else await pipeline(createReadStream(file), tar.entry({ ...common, ...header }));
      }
    }
    tar.finalize();
  }

  fill().catch((error) => tar.destroy(error));
  return Readable.from(tar, { objectMode: false });
}
