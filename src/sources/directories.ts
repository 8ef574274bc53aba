import { constants } from 'node:fs';
import { chmod, copyFile, lstat, mkdir, readdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { inParallel } from '../files/in-parallel.js';
import { readLink } from '../files/read-link.js';
import { type Content, contentOfFile } from './content.js';
import { checkFileCount, checkSourceSize, type SourceLimits } from './limits.js';
import { type Entry, fileEntry, isFile, type Manifest } from './manifest.js';
import { cleanPath, parentOf } from './paths.js';
import type { SourceReader } from './sources.js';
import { FILES_AT_ONCE } from './stores/local-files.js';

/** Reads all of a folder but its sockets, pipes and devices, following no link. */
export async function readDirectory(limits: SourceLimits, root: string) {
  const entries: [string, Entry][] = [];
  const files: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    for (const child of await readdir(join(root, folder), { withFileTypes: true })) {
      const path = folder + child.name;
      cleanPath(path);
      if (child.isDirectory()) folders.push(`${path}/`);
      else if (child.isSymbolicLink()) entries.push([path, { link: readLink(root, path) }]);
      else if (child.isFile()) files.push(path);
      checkFileCount(limits, Math.max(files.length + entries.length, folders.length - 1));
    }
  }

  const contents: Content[] = [];
  let bytes = 0;
  await inParallel(files, FILES_AT_ONCE, async (path) => {
    const { size, mode } = await lstat(join(root, path));
    bytes += size;
    checkSourceSize(limits, bytes);
    const content = await contentOfFile(join(root, path));
    contents.push(content);
    entries.push([path, fileEntry(content, (mode & 0o100) !== 0)]);
  });
  return { entries, contents };
}

export async function checkout(
  reader: SourceReader,
  accountId: string,
  manifest: Manifest,
  root: string,
): Promise<void> {
  for (const folder of new Set(['', ...Array.from(manifest.keys(), parentOf)])) {
    await mkdir(join(root, folder), { recursive: true });
  }
  await inParallel(manifest, FILES_AT_ONCE, async ([path, entry]) => {
    if (!isFile(entry)) return;
    await copyFile(await reader.localPath(accountId, entry.hash), join(root, path), constants.COPYFILE_FICLONE);
    await chmod(join(root, path), entry.executable ? 0o755 : 0o644);
  });
  // Links come last, so that no file is written through one where the file system ignores case.
  for (const [path, entry] of manifest) if (!isFile(entry)) await symlink(entry.link, join(root, path));
}
