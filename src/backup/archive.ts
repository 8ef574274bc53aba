import { createReadStream, createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { extract, pack } from 'tar-stream';

/** A tar entry must state its size first, so a stream is stored as entries `<name>.0`, `<name>.1`… of about this size. */
const PART_BYTES = 4 * 2 ** 20;

export type Content = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;
export type AddItem = (name: string, content: Content) => Promise<void>;

/** From `add`: the archive failed or was stopped, and the item's source is not at fault. */
export class ArchiveClosed extends Error {}

/** Writes a new tar.gz that only its owner can read, from the items that `fill` adds one after another. */
export async function writeArchive<T>(path: string, signal: AbortSignal, fill: (add: AddItem) => Promise<T>) {
  const tar = pack();
  const file = createWriteStream(path, { flags: 'wx', mode: 0o600, flush: true });
  const written = pipeline(tar, createGzip({ level: 1, chunkSize: 2 ** 18 }), file, { signal });

  const addPart = (name: string, chunks: Uint8Array[]) =>
    new Promise<void>((resolve, reject) => {
      tar
        .entry({ name, mode: 0o600 }, Buffer.concat(chunks), (error) => (error ? reject(error) : resolve()))
        .on('error', reject);
    }).catch((cause) => Promise.reject(new ArchiveClosed('The archive takes no more.', { cause })));

  async function add(name: string, content: Content) {
    const chunks: Uint8Array[] = [];
    let size = 0;
    let part = 0;
    for await (const chunk of content) {
      chunks.push(typeof chunk === 'string' ? Buffer.from(chunk) : chunk);
      size += chunk.length;
      if (size < PART_BYTES) continue;
      await addPart(`${name}.${part++}`, chunks.splice(0));
      size = 0;
    }
    await addPart(`${name}.${part}`, chunks);
  }

  const filled = fill(add);
  const ended = filled.then(
    () => tar.finalize(),
    (error) => tar.destroy(error),
  );
  await Promise.allSettled([written, ended]);
  await written;
  return filled;
}

/** Yields the items in order; what is left unread of one is skipped. The checksum is known good only at the end. */
export async function* readArchive(
  path: string,
  signal: AbortSignal,
): AsyncGenerator<{ name: string; content: Readable }> {
  const tar = extract();
  const read = pipeline(createReadStream(path), createGunzip({ chunkSize: 2 ** 18 }), tar, { signal });
  // Its error also ends the entries, which is where it is thrown.
  read.catch(() => {});
  const entries = tar[Symbol.asyncIterator]();
  try {
    let next = await entries.next();
    async function* parts() {
      do {
        for await (const chunk of next.value) yield chunk as Buffer;
        next = await entries.next();
      } while (!next.done && !next.value.header.name.endsWith('.0'));
    }
    while (!next.done) {
      const chunks = parts();
      // Without `return`, a reader that stops early cannot close the generator, which still has to be drained.
      const content = Readable.from(
        { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) },
        { objectMode: false },
      );
      yield { name: next.value.header.name.replace(/\.0$/, ''), content };
      content.destroy();
      for await (const _ of chunks);
    }
    await read;
  } finally {
    tar.destroy();
  }
}
