import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { LeftOut } from '../../client/upload/left-out.js';
import { wrapperOf } from '../../client/upload/wrapper.js';
import { ByteReader } from '../byte-reader.js';
import type { Content } from '../content.js';
import { checkFileCount, checkSourceSize, type SourceLimits } from '../limits.js';
import { type Entry, fileEntry } from '../manifest.js';
import { cleanPath, invalidSource, quoted } from '../paths.js';
import type { Spool } from '../spool.js';
import { damaged, type Member } from './member.js';
import { tarMembers } from './tar.js';
import { zipMembers } from './zip.js';

/** Folders and what is left out cost time too, so an archive may hold this many entries for each file allowed. */
const ENTRIES_PER_FILE = 5;
const TAR_BYTES_PER_ENTRY = 2048;

/** Reads an archive's files into the spool. Nothing is written under a name that the archive gives. */
export async function unpack(limits: SourceLimits, body: AsyncIterable<Buffer>, spool: Spool) {
  const entries = new Map<string, Entry>();
  const spellings = new Map<string, string>();
  const contents: Content[] = [];
  const leftOut = new LeftOut();
  const tally = { entries: 0, bytes: 0 };

  async function entryOf(member: Member): Promise<Entry> {
    if (member.type === 'symlink') return { link: member.target };
    if (member.type === 'hardlink') {
      const original = entries.get(cleanPath(member.target));
      if (original) return original;
      throw invalidSource(
        `The hard link ${quoted(member.name)} points to ${quoted(member.target)}, which is missing or left out. Make the archive with tar --hard-dereference.`,
      );
    }
    if (member.type !== 'file') {
      throw invalidSource(`${quoted(member.name)} is a device or a pipe, not a file. Leave it out of the archive.`);
    }
    tally.bytes += member.size;
    checkSourceSize(limits, tally.bytes);
    for await (const chunk of member.bytes()) await spool.write(chunk);
    const content = spool.cut();
    contents.push(content);
    return fileEntry(content, member.executable);
  }

  for await (const member of await membersOf(limits, body, spool, tally)) {
    checkFileCount(limits, ++tally.entries / ENTRIES_PER_FILE);
    // The icon of a macOS folder is a file with a carriage return in its name.
    const path = cleanPath(member.name.replace(/(^|\/)Icon\r$/, '$1.DS_Store'));
    if (member.type === 'folder' || leftOut.takes(path)) continue;
    // A later entry of the very same name replaces the earlier, as tar --append intends.
    const earlier = spellings.get(path) ?? member.name;
    if (earlier !== member.name && earlier.normalize() === member.name.normalize()) {
      throw invalidSource(`${quoted(path)} is there twice, spelled in two ways. Remove or rename one.`);
    }
    spellings.set(path, member.name);
    checkFileCount(limits, spellings.size);
    entries.set(path, await entryOf(member));
  }
  await spool.flush();

  const wrapper = wrapperOf([...entries.keys()]);
  return {
    entries: Array.from(entries, ([path, entry]) => [path.slice(wrapper.length), entry] as const),
    contents,
    notes: leftOut.notes(wrapper),
  };
}

async function membersOf(limits: SourceLimits, body: AsyncIterable<Buffer>, spool: Spool, tally: { entries: number }) {
  const reader = new ByteReader(body);
  const magic = (await reader.peek(4)).toString('hex', 0, 4);
  if (magic === '504b0304' || magic === '504b0506') {
    return zipMembers(reader.take(), spool, (entries) => checkFileCount(limits, entries / ENTRIES_PER_FILE));
  }

  async function* inflated() {
    let bytes = 0;
    const compressed = Readable.from(reader.take(), { objectMode: false });
    try {
      for await (const chunk of pipeline(compressed, createGunzip({ chunkSize: 65_536 }), () => {})) {
        bytes += chunk.length;
        checkSourceSize(limits, bytes - 10_240 - tally.entries * TAR_BYTES_PER_ENTRY);
        yield chunk;
      }
    } catch (error) {
      throw damaged(error);
    }
  }
  return tarMembers(magic.startsWith('1f8b') ? inflated() : reader.take());
}
