import { pipeline, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setImmediate as breathe } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { LeftOut } from '../../files/left-out.js';
import { hasPublicPart, publicPartOf } from '../../files/public-env.js';
import { wrapperOf } from '../../files/wrapper.js';
import { ByteReader } from '../byte-reader.js';
import { type Content, contentOf } from '../content.js';
import { checkFileCount, checkSourceSize, type SourceLimits } from '../limits.js';
import { type Entry, fileEntry } from '../manifest.js';
import { cleanPath, invalidSource, quoted } from '../paths.js';
import type { Spool } from '../spool.js';
import { damaged, type Member } from './member.js';
import { tarMembers } from './tar.js';
import { zipMembers } from './zip.js';

/** Folders and what is left out cost time too, so an archive may hold this many entries for each file allowed. */
const ENTRIES_PER_FILE = 5;
const ENTRIES_PER_TURN = 200;
/** A header, a long name with its own header, and padding. */
const TAR_BYTES_PER_FILE = 2048;

/** Reads an archive's files into the spool. Nothing is written under a name that the archive gives. */
export async function unpack(limits: SourceLimits, body: AsyncIterable<Buffer>, spool: Spool) {
  const entries = new Map<string, Entry>();
  /** The public parts of env files. */
  const parts = new Map<string, Entry>();
  const contents: Content[] = [];
  const leftOut = new LeftOut();

  for await (const [path, member] of admitted(limits, await membersOf(limits, body, spool), leftOut)) {
    if (member.type === 'file' && leftOut.paths.has(path)) {
      const part = publicPartOf(await text(member.bytes()));
      if (!part) continue;
      const content = contentOf(Buffer.from(part));
      contents.push(content);
      parts.set(path, fileEntry(content));
      leftOut.inPart.add(path);
    } else if (member.type === 'file') {
      for await (const chunk of member.bytes()) await spool.write(chunk);
      const content = spool.cut();
      contents.push(content);
      entries.set(path, fileEntry(content, member.executable));
    } else if (member.type === 'symlink') {
      entries.set(path, { link: member.target });
    } else if (member.type === 'hardlink') {
      entries.set(path, entries.get(cleanPath(member.target)) ?? refuseHardLink(member.name, member.target));
    } else {
      throw invalidSource(`${quoted(member.name)} is a device or a pipe, not a file. Leave it out of the archive.`);
    }
  }
  await spool.flush();

  const wrapper = wrapperOf([...entries.keys()]);
  return {
    entries: [...entries, ...parts]
      .filter(([path]) => path.startsWith(wrapper))
      .map(([path, entry]) => [path.slice(wrapper.length), entry] as const),
    contents,
    notes: leftOut.notes(wrapper),
  };
}

function refuseHardLink(name: string, target: string): never {
  throw invalidSource(
    `The hard link ${quoted(name)} points to ${quoted(target)}, which is missing or left out. Make the archive with tar --hard-dereference.`,
  );
}

/** The members that belong in the source, by clean path. Each is checked against the limits before it is read. */
async function* admitted(limits: SourceLimits, members: AsyncIterable<Member>, leftOut: LeftOut) {
  const spellings = new Map<string, string>();
  let count = 0;
  let bytes = 0;
  for await (const member of members) {
    checkFileCount(limits, ++count / ENTRIES_PER_FILE);
    if (count % ENTRIES_PER_TURN === 0) await breathe();
    // The icon of a macOS folder is a file with a carriage return in its name.
    const path = cleanPath(member.name.replace(/(^|[/\\])Icon\r$/, '$1.DS_Store'));
    if (member.type === 'folder') continue;
    if (leftOut.takes(path) && !(member.type === 'file' && leftOut.paths.has(path) && hasPublicPart(path, member.size)))
      continue;
    // A later entry of the very same name replaces the earlier, as tar --append intends.
    const earlier = spellings.get(path) ?? member.name;
    if (earlier !== member.name && earlier.normalize() === member.name.normalize()) {
      throw invalidSource(`${quoted(path)} is there twice, spelled in two ways. Remove or rename one.`);
    }
    spellings.set(path, member.name);
    checkFileCount(limits, spellings.size);
    if (member.type === 'file') bytes += member.size;
    checkSourceSize(limits, bytes);
    yield [path, member] as const;
  }
}

async function membersOf(limits: SourceLimits, body: AsyncIterable<Buffer>, spool: Spool) {
  const reader = new ByteReader(body);
  const magic = (await reader.peek(4)).toString('hex', 0, 4);
  if (magic.startsWith('1f8b')) return tarMembers(inflated(limits, reader.take()));
  if (magic !== '504b0304' && magic !== '504b0506') return tarMembers(reader.take());

  // A zip's index comes last. Going through it first refuses a bomb before any of it is inflated.
  for await (const chunk of reader.take()) await spool.write(chunk);
  const { size } = spool.cut();
  await spool.flush();
  for await (const _ of admitted(limits, zipMembers(spool, size), new LeftOut()));
  return zipMembers(spool, size);
}

/** Also bounds what no member accounts for: headers, padding and what is left out. */
async function* inflated(limits: SourceLimits, compressed: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = -limits.maxSourceFiles * TAR_BYTES_PER_FILE;
  const gunzip = createGunzip({ chunkSize: 65_536 });
  try {
    for await (const chunk of pipeline(Readable.from(compressed, { objectMode: false }), gunzip, () => {})) {
      bytes += chunk.length;
      checkSourceSize(limits, bytes);
      yield chunk;
    }
  } catch (error) {
    throw damaged(error);
  }
}
