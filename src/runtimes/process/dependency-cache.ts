import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Logger } from 'pino';
import { copyCommand, discard, type Folders, ifMissing, inBackground, namesIn } from './folders.js';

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
    return join(installsOf(projectId), createHash('sha256').update(native).digest('hex').slice(0, 32));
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
      await rename(join(entry, 'spare'), target).catch(ifMissing);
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
