import { isUtf8 } from 'node:buffer';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import yauzl from 'yauzl';
import { invalidSource, MAX_PATH_BYTES, quoted } from '../paths.js';
import type { Spool } from '../spool.js';
import { damaged, type Member } from './member.js';

const UTF8_FLAG = 0x800;
/** The systems, Unix and macOS, whose entries carry a mode. */
const HAS_MODE = [3, 19];
const FILE_TYPE = 0o170000;
const [FOLDER, SYMLINK] = [0o040000, 0o120000];

/** A zip's index comes last, so the whole body goes to the spool first. */
export async function* zipMembers(
  stream: AsyncIterable<Buffer>,
  spool: Spool,
  checkCount: (entries: number) => void,
): AsyncGenerator<Member> {
  for await (const chunk of stream) await spool.write(chunk);
  const { size } = spool.cut();
  await spool.flush();

  class Reader extends yauzl.RandomAccessReader {
    override _readStreamForRange(start: number, end: number) {
      if (end > size) throw damaged('an entry lies past its end');
      return Readable.from(spool.read(start, end), { objectMode: false });
    }
  }

  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(new Reader(), size, {
      decodeStrings: false,
      autoClose: false,
    });
    checkCount(zip.entryCount);
    for await (const entry of zip.eachEntry()) yield await memberOf(zip, entry);
  } catch (error) {
    throw damaged(error);
  }
}

async function memberOf(zip: yauzl.ZipFile, entry: yauzl.Entry): Promise<Member> {
  // Finder and Info-ZIP write UTF-8 names without setting the flag that says so.
  const name = yauzl.getFileNameLowLevel(
    isUtf8(entry.fileNameRaw) ? UTF8_FLAG : 0,
    entry.fileNameRaw,
    entry.extraFields,
    false,
  );
  const mode = HAS_MODE.includes(entry.versionMadeBy >> 8) ? entry.externalFileAttributes >>> 16 : 0;
  if (name.endsWith('/') || (mode & FILE_TYPE) === FOLDER) return { name, type: 'folder' };
  if (entry.isEncrypted() || ![0, 8].includes(entry.compressionMethod)) {
    throw invalidSource(`${quoted(name)} is encrypted, or not compressed with Deflate. Make a plain zip or a tar.gz.`);
  }

  async function* bytes() {
    try {
      let checksum = 0;
      for await (const chunk of await zip.openReadStreamPromise(entry)) {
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
