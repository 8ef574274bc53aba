import { isUtf8 } from 'node:buffer';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { crc32, inflateRawSync } from 'node:zlib';
import yauzl from 'yauzl';
import { invalidSource, MAX_PATH_BYTES, quoted } from '../paths.js';
import type { Spool } from '../spool.js';
import { damaged, type Member } from './member.js';

const SMALL_BYTES = 256 * 1024;
const [STORED, DEFLATED] = [0, 8];
const UTF8_FLAG = 0x800;
/** The systems, Unix and macOS, whose entries carry a mode. */
const HAS_MODE = [3, 19];
const FILE_TYPE = 0o170000;
const [FOLDER, SYMLINK] = [0o040000, 0o120000];

/** Reads the zip that fills the first `size` bytes of the spool. */
export async function* zipMembers(spool: Spool, size: number): AsyncGenerator<Member> {
  try {
    const options = { decodeStrings: false, autoClose: false };
    const reader = new SpoolReader(spool, size);
    const zip = await yauzl.fromRandomAccessReaderPromise(reader, size, options);
    let compressed = 0;
    for await (const entry of zip.eachEntry()) {
      compressed += entry.compressedSize;
      if (compressed > size) throw new Error('its entries overlap');
      yield await memberOf(entry, () => open(zip, reader, entry));
    }
  } catch (error) {
    throw damaged(error);
  }
}

class SpoolReader extends yauzl.RandomAccessReader {
  /** Headers and small files come in order, so one read from disk serves many. The index and the files have one each. */
  #windows: { start: number; bytes: Buffer }[] = [];

  constructor(
    private readonly spool: Spool,
    private readonly size: number,
  ) {
    super();
  }

  async *#range(start: number, end: number): AsyncGenerator<Buffer> {
    if (start < 0 || end > this.size) throw new Error('an entry lies past its end');
    for (let at = start; at < end; ) {
      let window = this.#windows.find((known) => at >= known.start && at < known.start + known.bytes.length);
      window ??= { start: at, bytes: await this.spool.readAt(at, this.size) };
      this.#windows = [window, ...this.#windows.filter((other) => other !== window).slice(0, 1)];
      const piece = window.bytes.subarray(at - window.start, end - window.start);
      at += piece.length;
      yield piece;
    }
  }

  async bytes(start: number, length: number): Promise<Buffer> {
    const pieces: Buffer[] = [];
    for await (const piece of this.#range(start, start + length)) pieces.push(piece);
    return Buffer.concat(pieces);
  }

  override _readStreamForRange(start: number, end: number) {
    return Readable.from(this.#range(start, end), { objectMode: false });
  }

  override read(into: Buffer, offset: number, length: number, position: number, done: (error: Error | null) => void) {
    this.bytes(position, length)
      .then((bytes) => bytes.copy(into, offset))
      .then(() => done(null))
      .catch(done);
  }
}

/** A small entry is inflated in one go, which costs a fraction of setting up streams for it. */
async function open(
  zip: yauzl.ZipFile,
  reader: SpoolReader,
  entry: yauzl.Entry,
): Promise<AsyncIterable<Buffer> | Buffer[]> {
  const { compressedSize, uncompressedSize, compressionMethod } = entry;
  if (Math.max(compressedSize, uncompressedSize) > SMALL_BYTES) return zip.openReadStreamPromise(entry);
  const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
  const packed = await reader.bytes(fileDataStart, compressedSize);
  const asIs = compressionMethod === STORED || compressedSize === 0;
  const bytes = asIs ? packed : inflateRawSync(packed, { maxOutputLength: SMALL_BYTES });
  if (bytes.length !== uncompressedSize) throw new Error('an entry is not of the size that it states');
  return [bytes];
}

async function memberOf(entry: yauzl.Entry, inflate: () => ReturnType<typeof open>): Promise<Member> {
  // Finder and Info-ZIP write UTF-8 names without setting the flag that says so.
  const name = yauzl.getFileNameLowLevel(
    isUtf8(entry.fileNameRaw) ? UTF8_FLAG : 0,
    entry.fileNameRaw,
    entry.extraFields,
    false,
  );
  const mode = HAS_MODE.includes(entry.versionMadeBy >> 8) ? entry.externalFileAttributes >>> 16 : 0;
  if (name.endsWith('/') || (mode & FILE_TYPE) === FOLDER) return { name, type: 'folder' };
  if (entry.isEncrypted() || ![STORED, DEFLATED].includes(entry.compressionMethod)) {
    throw invalidSource(`${quoted(name)} is encrypted, or not compressed with Deflate. Make a plain zip or a tar.gz.`);
  }

  async function* bytes() {
    try {
      let checksum = 0;
      for await (const chunk of await inflate()) {
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
      if (checksum !== entry.crc32) throw new Error(`${quoted(name)} fails its checksum`);
    } catch (error) {
      throw damaged(error);
    }
  }
  if ((mode & FILE_TYPE) !== SYMLINK) {
    return { name, type: 'file', size: entry.uncompressedSize, executable: (mode & 0o100) !== 0, bytes };
  }
  if (entry.uncompressedSize > MAX_PATH_BYTES) throw damaged(`the link ${quoted(name)} is too long`);
  return { name, type: 'symlink', target: await text(bytes()) };
}
