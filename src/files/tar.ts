import { Header, type HeaderData, Pax } from 'tar';

const BLOCK = 512;

/** The two empty blocks that end a tar. */
export const TAR_END = Buffer.alloc(2 * BLOCK);

/** The bytes of one entry of a tar, for content that is not a file on disk. It must be `size` bytes long. */
export async function* tarEntry(entry: HeaderData, content: AsyncIterable<Uint8Array> | Uint8Array[] = []) {
  const header = new Header({ type: 'File', size: 0, mtime: new Date(), ...entry });
  const needsPax = header.encode();
  if (needsPax) yield new Pax(entry).encode();
  yield header.block as Buffer;
  yield* content;
  const rest = (entry.size ?? 0) % BLOCK;
  if (rest > 0) yield Buffer.alloc(BLOCK - rest);
}
