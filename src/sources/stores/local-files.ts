import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifAbsent } from '../../errors/if-absent.js';

/** File work leaves one of Node's four I/O threads to the gateway. */
export const FILES_AT_ONCE = 3;

const ABANDONED_MS = 3_600_000;

/** Lends a new path beneath `parent`, and removes whatever the work leaves there. */
export async function withTemporary<T>(parent: string, work: (path: string) => Promise<T>): Promise<T> {
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const path = join(parent, randomUUID());
  try {
    return await work(path);
  } finally {
    await rm(path, { recursive: true, force: true });
  }
}

/** Removes what `withTemporary` lent to a process that died. */
export async function sweepTemporaries(parent: string): Promise<void> {
  for (const name of (await readdir(parent).catch(ifAbsent)) ?? []) {
    const path = join(parent, name);
    const stats = await stat(path).catch(ifAbsent);
    if (stats && stats.mtimeMs < Date.now() - ABANDONED_MS) await rm(path, { recursive: true, force: true });
  }
}
