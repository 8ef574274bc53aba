import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Logger } from 'pino';
import { ifAbsent } from '../../errors/if-absent.js';
import { sha256 } from '../../files/hash-file.js';
import { copyCommand, DAY_MS, discard, type Folders, inBackground, isOlder, namesIn } from './folders.js';

/** Where in a home folder the package managers keep what they have downloaded. None of them ever removes any. */
const DOWNLOADS = [
  ...['.npm', '.yarn/berry', '.bun/install/cache', '.cache/yarn', '.cache/pnpm', '.local/share/pnpm'],
  ...['Library/Caches/Yarn', 'Library/Caches/pnpm', 'Library/pnpm'],
];

/** Empties a project's downloads once a month, so that they hold few versions that it no longer uses. */
export async function expireDownloads(folders: Folders, home: string): Promise<void> {
  const stamp = join(home, '.downloads-since');
  if (existsSync(stamp) && !(await isOlder(stamp, 30 * DAY_MS))) return;
  for (const store of DOWNLOADS) await discard(folders, join(home, store));
  await writeFile(stamp, new Date().toISOString());
}

export type DependencyCache = ReturnType<typeof createDependencyCache>;

/**
 * Keeps each project's last install. Builds and apps write into `node_modules`, so each gets a copy of its own and
 * never a link. A spare copy is made between publishes, which the next build takes with one rename.
 */
export function createDependencyCache(folders: Folders, logger: Logger) {
  const copying = new Map<string, Promise<void>>();
  const installsOf = (projectId: string) => join(folders.caches, projectId, 'installs');

  function entryOf(projectId: string, key: string): string {
    const native = [key, process.platform, process.arch, process.versions.modules].join();
    return join(installsOf(projectId), sha256(native).slice(0, 32));
  }

  async function copy(from: string, to: string, signal: AbortSignal): Promise<void> {
    const [program, ...args] = copyCommand(from, to);
    await execa(program, args, { cancelSignal: signal });
  }

  async function makeSpare(entry: string): Promise<void> {
    const names = await namesIn(entry);
    if (!names.includes('original') || names.includes('spare')) return;
    for (const name of names) if (name !== 'original') await discard(folders, join(entry, name));
    const partial = randomUUID();
    await inBackground(copyCommand('original', partial), entry);
    await rename(join(entry, partial), join(entry, 'spare'));
  }

  return {
    /** Makes `target` a copy of the install with this key. False if there is none. */
    async restore(projectId: string, key: string, target: string, signal: AbortSignal): Promise<boolean> {
      const entry = entryOf(projectId, key);
      if (!existsSync(join(entry, 'original'))) return false;
      await copying.get(entry);
      await rename(join(entry, 'spare'), target).catch(ifAbsent);
      if (!existsSync(target)) await copy(join(entry, 'original'), target, signal);
      return true;
    },

    async save(projectId: string, key: string, installed: string, signal: AbortSignal): Promise<void> {
      const entry = entryOf(projectId, key);
      await discard(folders, installsOf(projectId));
      await mkdir(entry, { recursive: true });
      const partial = join(entry, randomUUID());
      await copy(installed, partial, signal);
      await rename(partial, join(entry, 'original'));
    },

    /** Starts on the next spare. Without one the next build is only slower. */
    replenish(projectId: string, key: string): void {
      const entry = entryOf(projectId, key);
      if (copying.has(entry)) return;
      const done = makeSpare(entry)
        .catch((error) => logger.debug({ err: error, projectId }, 'No spare copy of the dependencies was made'))
        .finally(() => copying.delete(entry));
      copying.set(entry, done);
    },
  };
}
