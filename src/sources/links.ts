import { posix } from 'node:path';
import type { Manifest } from './manifest.js';
import { invalidSource, isAbsolute, MAX_PATH_BYTES, parentOf, quoted } from './paths.js';

/** As many as Linux follows. */
const MAX_HOPS = 40;

/** Follows links as a file system would, and gives each one's direct target. Throws if it leaves, dangles or loops. */
export function linkResolver(entries: Manifest, folders: ReadonlySet<string>) {
  const resolved = new Map<string, string>();

  function resolve(path: string, target: string, hops: number): string {
    const known = resolved.get(path);
    if (known !== undefined) return known;
    const refuse = (fault: string) =>
      invalidSource(
        `The link ${quoted(path)} points to ${quoted(target)}, which ${fault}. Replace the link with a copy, or remove it.`,
      );
    if (hops > MAX_HOPS) throw refuse('leads round in a loop');
    if (isAbsolute(target)) throw refuse('is outside the source');
    if (target.length > MAX_PATH_BYTES) throw refuse('is too long');

    let at = parentOf(path);
    for (const name of target.normalize('NFC').split(/[/\\]/)) {
      if (!folders.has(at)) throw refuse('is missing, empty or left out');
      if (name === '' || name === '.') continue;
      if (name === '..' && at === '') throw refuse('is outside the source');
      const next = name === '..' ? parentOf(at) : at ? `${at}/${name}` : name;
      const entry = entries.get(next);
      if (!entry && !folders.has(next)) throw refuse('is missing, empty or left out');
      at = entry && 'link' in entry ? resolve(next, entry.link, hops + 1) : next;
    }
    if (at === '' || path.startsWith(`${at}/`)) throw refuse('holds the link itself, and so makes a loop');
    resolved.set(path, at);
    return at;
  }

  return (path: string, target: string) => posix.relative(`/${parentOf(path)}`, `/${resolve(path, target, 0)}`);
}
