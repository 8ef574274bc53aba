import { setImmediate as breathe } from 'node:timers/promises';
import { checkFileCount, checkSourceSize, type SourceLimits } from './limits.js';
import { linkResolver } from './links.js';
import { type Entry, isFile, type Manifest } from './manifest.js';
import { cleanPath, invalidSource, parentOf, quoted } from './paths.js';

const ENTRIES_PER_TURN = 2000;

/** Makes a manifest of entries from anywhere, or says why they cannot be a folder on disk. `base` is taken as clean. */
export async function assemble(
  limits: SourceLimits,
  given: readonly (readonly [string, Entry])[],
  base: Manifest = new Map(),
): Promise<Manifest> {
  checkFileCount(limits, given.length);
  const added = new Set<string>();
  const entries = new Map(base);
  for (const [name, entry] of given) {
    const path = cleanPath(name);
    if (path === '' || /[/\\]$/.test(name))
      throw invalidSource(`${quoted(name)} names a folder. Give the file a name.`);
    if (added.has(path)) {
      throw invalidSource(`${quoted(path)} is there twice, perhaps spelled in two ways. Remove or rename one.`);
    }
    added.add(path);
    entries.set(path, entry);
    if (added.size % ENTRIES_PER_TURN === 0) await breathe();
  }
  checkFileCount(limits, entries.size);

  const folders = new Set(['']);
  const links: [string, string][] = [];
  let bytes = 0;
  for (const [path, entry] of entries) {
    if (isFile(entry)) bytes += entry.size;
    else links.push([path, entry.link]);
    for (let folder = parentOf(path); !folders.has(folder); folder = parentOf(folder)) {
      if (entries.has(folder)) {
        throw invalidSource(`${quoted(folder)} is a file or link, and also the folder of ${quoted(path)}. Rename one.`);
      }
      checkFileCount(limits, folders.size);
      folders.add(folder);
    }
  }
  checkSourceSize(limits, bytes);

  const directTarget = linkResolver(entries, folders);
  for (const [index, [path, target]] of links.entries()) {
    entries.set(path, { link: directTarget(path, target) });
    if ((index + 1) % ENTRIES_PER_TURN === 0) await breathe();
  }
  return entries;
}
