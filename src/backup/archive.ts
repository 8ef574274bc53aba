import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { ShiponceError } from '../errors/error.js';
import { TAR_END, tarEntry } from '../files/tar.js';
import { tarMembers } from '../sources/archives/tar.js';
import { encrypting, openBackup } from './encryption.js';

/** A tar entry must state its size first, so a stream is stored as entries `<name>.0`, `<name>.1`… of about this size. */
const PART_BYTES = 4 * 2 ** 20;

export type Content = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;
export type AddItem = (name: string, content: Content) => Promise<void>;

/** From `add`: the archive failed or was stopped, and the item's source is not at fault. */
export class ArchiveClosed extends Error {}

/** Writes a new tar.gz that only its owner can read, from the items that `fill` adds one after another, and encrypts it to any `recipients`. */
export async function writeArchive<T>(
  path: string,
  signal: AbortSignal,
  fill: (add: AddItem) => Promise<T>,
  recipients: string[] = [],
) {
  const encrypt = encrypting(recipients);
  const tar = createGzip({ level: 1, chunkSize: 2 ** 18 });
  const file = createWriteStream(path, { flags: 'wx', mode: 0o600, flush: true });
  const written = pipeline(tar, encrypt, file, { signal });

  async function addPart(path: string, chunks: Uint8Array[]): Promise<void> {
    const size = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const entry: Uint8Array[] = [];
    for await (const bytes of tarEntry({ path, size, mode: 0o600 }, chunks)) entry.push(bytes);
    await new Promise<void>((resolve, reject) => {
      // A write that is under way when the stream is destroyed is never called back.
      tar.once('close', reject).write(Buffer.concat(entry), (error) => {
        tar.off('close', reject);
        return error ? reject(error) : resolve();
      });
    }).catch((cause) => Promise.reject(new ArchiveClosed('The archive takes no more.', { cause })));
  }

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
    () => tar.end(TAR_END),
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
  keys?: string,
): AsyncGenerator<{ name: string; content: Readable }> {
  const tar = createGunzip({ chunkSize: 2 ** 18 });
  // Its error also ends the pieces, which is where it is thrown.
  pipeline(await openBackup(path, keys), tar, { signal }).catch(() => {});
  const pieces = namesAndBytes(tar);
  try {
    let name = (await pieces.next()).value;
    let failure: unknown;
    async function* bytes() {
      try {
        for (;;) {
          const { value } = await pieces.next();
          if (Buffer.isBuffer(value)) yield value;
          else {
            name = value;
            return;
          }
        }
      } catch (error) {
        failure = error;
        throw error;
      }
    }
    while (typeof name === 'string') {
      const chunks = bytes();
      // Without `return`, a reader that stops early cannot close the generator, which still has to be drained.
      const content = Readable.from(
        { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) },
        { objectMode: false },
      );
      yield { name, content };
      content.destroy();
      for await (const _ of chunks);
      // The item's reader may have met the error, and not passed it on.
      if (failure) throw failure;
    }
  } finally {
    tar.destroy();
  }
}

/** Each item's name, followed by the bytes of all its parts. */
async function* namesAndBytes(tar: AsyncIterable<Buffer>): AsyncGenerator<string | Buffer, void> {
  try {
    let first = true;
    for await (const member of tarMembers(tar)) {
      if (first || member.name.endsWith('.0')) yield member.name.replace(/\.0$/, '');
      first = false;
      if (member.type === 'file') yield* member.bytes();
    }
  } catch (error) {
    // The reader's own advice is about uploads.
    throw error instanceof ShiponceError ? new Error('it holds no whole tar', { cause: error }) : error;
  }
}
