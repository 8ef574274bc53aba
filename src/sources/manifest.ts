import { posix } from 'node:path';

export interface FileEntry {
  hash: string;
  size: number;
  executable?: true;
}

/**
 * One file of a source, or a symbolic link that is known to resolve inside it. `link` is relative to the link's folder,
 * and leads straight to a file or folder, through no other link.
 */
export type Entry = FileEntry | { link: string };

/** The files of a source or a static release, by NFC path with forward slashes and no leading one. */
export type Manifest = ReadonlyMap<string, Entry>;

/** The path with every link in it followed. Whether something is there is for the caller to look up. */
export function followLinks(manifest: Manifest, path: string): string {
  if (isFile(manifest.get(path))) return path;
  let real = '';
  for (const name of path.split('/')) {
    const next = real ? `${real}/${name}` : name;
    const entry = manifest.get(next);
    real = entry && 'link' in entry ? posix.join(real, entry.link) : next;
  }
  return real;
}

export const isFile = (entry: Entry | undefined): entry is FileEntry => entry !== undefined && 'hash' in entry;

/** The stored form, whose hash is the digest. Equal files give equal bytes. */
export function encodeManifest(manifest: Manifest): Buffer {
  const paths = [...manifest.keys()].sort();
  return Buffer.from(JSON.stringify({ version: 1, files: paths.map((path) => [path, manifest.get(path)]) }));
}

export const decodeManifest = (text: string): Manifest => new Map(JSON.parse(text).files);

/** The one way to make a file's entry, since the order of its keys is part of the digest. */
export const fileEntry = ({ hash, size }: { hash: string; size: number }, executable?: boolean): FileEntry =>
  executable ? { hash, size, executable } : { hash, size };

/** The size of each blob that the source needs. */
export function blobsOf(manifest: Manifest): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const entry of manifest.values()) if (isFile(entry)) sizes.set(entry.hash, entry.size);
  return sizes;
}
