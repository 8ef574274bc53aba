import { Parser, type ReadEntry } from 'tar';
import { ByteReader } from '../byte-reader.js';
import { invalidSource, quoted } from '../paths.js';
import { damaged, type Member } from './member.js';

const BLOCK = 512;

const notAnArchive = () =>
  invalidSource(
    'The body is not a tar, tar.gz or zip archive. Send one as the whole body, as curl --data-binary does.',
  );

export async function* tarMembers(stream: AsyncIterable<Buffer>): AsyncGenerator<Member> {
  const pieces = parse(new ByteReader(stream));
  async function* bytes(size: number) {
    for (let left = size; left > 0; ) {
      const { value } = await pieces.next();
      if (!Buffer.isBuffer(value)) throw damaged('a file ends early');
      left -= value.length;
      yield value;
    }
  }
  for await (const entry of pieces) {
    if (Buffer.isBuffer(entry)) continue;
    const { path: name, type, size, linkpath: target = '', mode = 0 } = entry;
    if (name.includes('\ufffd') || name.includes('GNUSparseFile.') || type === 'SparseFile') {
      throw invalidSource(`${quoted(name)} is sparse, or its name is not UTF-8. Send a zip, or rename the file.`);
    }
    if (type === 'Directory' || type === 'GNUDumpDir' || name.endsWith('\\')) yield { name, type: 'folder' };
    else if (type === 'File' || type === 'OldFile' || type === 'ContiguousFile') {
      yield { name, type: 'file', size, executable: (mode & 0o100) !== 0, bytes: () => bytes(size) };
    } else if (type === 'SymbolicLink') yield { name, type: 'symlink', target };
    else if (type === 'Link') yield { name, type: 'hardlink', target };
    else yield { name, type: 'special' };
  }
}

/** Each entry, followed by its bytes. The parser is fed only as they are consumed. */
async function* parse(reader: ByteReader): AsyncGenerator<ReadEntry | Buffer, void> {
  const head = await reader.peek(BLOCK);
  // The parser would inflate a second layer of compression itself, on the event loop.
  if (head.length < BLOCK || [0x1f8b, 0x28b5].includes(head.readUInt16BE())) throw notAnArchive();

  const ready: (ReadEntry | Buffer)[] = [];
  let started = false;
  let ended = false;
  let fault: unknown;
  const parser = new Parser({ strict: true, brotli: false, zstd: false })
    .on('entry', (entry: ReadEntry) => {
      started = true;
      ready.push(entry);
      entry.on('data', (chunk) => ready.push(chunk)).resume();
    })
    .on('ignoredEntry', (entry: ReadEntry) => {
      if (entry.meta) fault ??= damaged('a header is too large');
      else if (entry.type !== 'TapeVolumeHeader') ready.push(entry);
    })
    .on('nullBlock', () => {
      ended = true;
    })
    .on('error', (error) => {
      fault ??= started ? damaged(error) : notAnArchive();
    });

  while (!ended) {
    // Whole blocks, since the parser decodes a long name piece by piece and would split its characters.
    const next = await reader.peek(BLOCK);
    const size = Math.min(next.length - (next.length % BLOCK), 128 * BLOCK);
    if (size === 0) throw damaged('its end is missing');
    parser.write(next.subarray(0, size));
    reader.skip(size);
    if (fault) throw fault;
    yield* ready.splice(0);
  }
  // The checksum of a gzip comes last.
  for await (const padding of reader.take()) {
    if (!padding.equals(Buffer.alloc(padding.length))) throw damaged('data follows its end');
  }
}
