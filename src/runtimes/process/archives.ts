import { randomUUID } from 'node:crypto';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { execa } from 'execa';
import { discard, type Folders } from './folders.js';

// Whole folders go through the system's tar, as they do through its cp and rm. It keeps a release's thousands of files
// off the event loop, and bears files that a running app changes meanwhile.

export function packFolder(folder: string, afterwards?: () => Promise<void>): NodeJS.ReadableStream {
  async function* chunks() {
    const tar = execa('tar', ['-cf', '-', '-C', folder, '.'], {
      buffer: { stdout: false },
      encoding: 'buffer',
      env: { COPYFILE_DISABLE: '1' },
      reject: false,
    });
    try {
      yield* tar.stdout;
      const result = await tar;
      // GNU tar exits with 1 when a running app changes a file of its own meanwhile, and the archive is whole.
      if (result.failed && !(result.exitCode === 1 && process.platform === 'linux')) throw result;
    } finally {
      tar.kill();
      await afterwards?.();
    }
  }
  return Readable.from(chunks(), { objectMode: false });
}

/** Replaces a folder with a tar's contents, once all of it has arrived. */
export async function unpackFolder(folders: Folders, folder: string, tar: NodeJS.ReadableStream): Promise<void> {
  const partial = join(folders.snapshots, randomUUID());
  await mkdir(partial, { recursive: true });
  try {
    await execa('tar', ['-xf', '-', '--no-same-owner', '-C', partial], { input: Readable.from(tar) });
    await mkdir(dirname(folder), { recursive: true });
    await discard(folders, folder);
    await rename(partial, folder);
  } finally {
    await discard(folders, partial);
  }
}
