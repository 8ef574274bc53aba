import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Logger } from 'pino';
import type { Command } from '../../contract/release.js';
import { ifAbsent } from '../../errors/if-absent.js';
import { sha256 } from '../../files/hash-file.js';
import { KEPT_SLOTS, slotOf } from '../installs.js';
import type { BuildJob } from '../runtime.js';
import { takingTurns } from '../turns.js';
import { copyCommand, DAY_MS, discard, type Folders, inBackground, isOlder, namesIn } from './folders.js';

/** Holds, in a project's home folder, the caches that its recipes ask for. */
export const CACHES = '.cache/shiponce';

/** Where in a home folder the package managers keep what they have downloaded. None of them ever removes any. */
const DOWNLOADS = [
  ...['.npm', '.yarn/berry', '.bun/install/cache', '.cache/yarn', '.cache/pnpm', '.local/share/pnpm'],
  ...['Library/Caches/Yarn', 'Library/Caches/pnpm', 'Library/pnpm'],
  CACHES,
];

/** Empties a project's downloads once a month, so that they hold few versions that it no longer uses. */
export async function expireDownloads(folders: Folders, home: string): Promise<void> {
  const stamp = join(home, '.downloads-since');
  if (existsSync(stamp) && !(await isOlder(stamp, 30 * DAY_MS))) return;
  for (const store of DOWNLOADS) await discard(folders, join(home, store));
  await writeFile(stamp, new Date().toISOString());
}

interface Install {
  key: string;
  steps: Command[];
}

export type DependencyCache = ReturnType<typeof createDependencyCache>;

/**
 * Keeps the last install in each of a project's slots. Builds and apps write into `node_modules`, so each gets a copy of its own and
 * never a link. A spare copy is made between publishes, which the next build takes with one rename.
 */
export function createDependencyCache(folders: Folders, logger: Logger) {
  const inTurn = takingTurns();
  const copying = new Map<string, Promise<void>>();
  const installsOf = (projectId: string) => join(folders.caches, projectId, 'installs');

  function entryOf(projectId: string, { key, steps }: Install): string {
    const native = [key, process.platform, process.arch, process.versions.modules].join();
    return join(installsOf(projectId), `${slotOf(steps)}-${sha256(native).slice(0, 32)}`);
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

  async function restore(entry: string, target: string, signal: AbortSignal): Promise<void> {
    await utimes(entry, new Date(), new Date());
    await copying.get(entry);
    await rename(join(entry, 'spare'), target).catch(ifAbsent);
    if (!existsSync(target)) await copy(join(entry, 'original'), target, signal);
  }

  /** Empties the slot and, if too many others are filled, those that were used longest ago. */
  async function makeRoom(installs: string, slot: string): Promise<void> {
    const others: { path: string; usedAt: number }[] = [];
    for (const name of await namesIn(installs)) {
      const path = join(installs, name);
      if (name.startsWith(`${slot}-`) || !name.includes('-')) await discard(folders, path);
      else others.push({ path, usedAt: (await stat(path).catch(ifAbsent))?.mtimeMs ?? 0 });
    }
    for (const { path } of others.sort((a, b) => b.usedAt - a.usedAt).slice(KEPT_SLOTS - 1))
      await discard(folders, path);
  }

  return {
    /** Makes `target` a copy of the install. If there is none, `fill` installs into `target`, and that is kept. */
    provide({ projectId, signal, log }: BuildJob, install: Install, target: string, fill: () => Promise<void>) {
      const entry = entryOf(projectId, install);
      const slot = slotOf(install.steps);
      async function restoreOrFill() {
        if (existsSync(join(entry, 'original'))) {
          await restore(entry, target, signal);
          return log('Dependencies are unchanged: using the cached ones.\n');
        }
        await fill();
        await makeRoom(installsOf(projectId), slot);
        await mkdir(entry, { recursive: true });
        const partial = join(entry, randomUUID());
        await copy(target, partial, signal);
        await rename(partial, join(entry, 'original'));
      }
      return inTurn(`${projectId} ${slot}`, restoreOrFill, signal);
    },

    /** Starts on the next spare. Without one the next build is only slower. */
    replenish(projectId: string, install: Install): void {
      const entry = entryOf(projectId, install);
      if (copying.has(entry)) return;
      const done = makeSpare(entry)
        .catch((error) => logger.debug({ err: error, projectId }, 'No spare copy of the dependencies was made'))
        .finally(() => copying.delete(entry));
      copying.set(entry, done);
    },
  };
}
