import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, mkdir } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import { execa } from 'execa';
import { ShiponceError } from '../../errors/error.js';
import { ifAbsent } from '../../errors/if-absent.js';
import { COMPANIONS, DATABASE } from '../files/file-kinds.js';
import { isWithin, type Kept, type KeptFiles, type Origin, type Transfer, type Workdir } from '../files/kept-files.js';
import type { Execution, InstanceSpec } from '../runtime.js';
import { takingTurns } from '../turns.js';
import { walk } from './baseline.js';
import { copyCommand, discard, type Folders } from './folders.js';
import { groupsOf, treeOf } from './process-tree.js';
import { ReleaseFolder, ROOT } from './release-folder.js';

// One detached script pauses, copies and resumes, so that the app goes on even if the server is killed halfway.
const COPY_WHILE_PAUSED = `
groups=$1; shift
for group in $groups; do kill -s STOP -- "-$group"; done
"$@"
for group in $groups; do kill -s CONT -- "-$group"; done
true`;

interface Looking {
  builtAt?: number;
  /** Whether instances that have exited count as using the folder. */
  withExited?: boolean;
}

/** `instancesOf` gives those that were started in an artifact and are not yet removed. */
export function createKeptFiles(
  folders: Folders,
  instancesOf: (origin: Origin) => Promise<{ name: string; running: boolean }[]>,
) {
  const runs = new Set<Execution>();
  /** The folders by which the processes that work in an artifact are found. */
  const usersOf = async (origin: Origin, { withExited }: Looking) => [
    ...(await instancesOf(origin))
      .filter(({ running }) => running || withExited)
      .map(({ name }) => join(folders.instances, name)),
    ...[...runs].filter((run) => run.artifact === origin.artifact).map(({ name }) => join(folders.work, name)),
  ];
  const inTurn = takingTurns();
  const releaseOf = (artifact: string) => join(folders.releases, basename(artifact));

  function using<T>(artifact: string, use: (release: ReleaseFolder) => Promise<T>, builtAt?: number): Promise<T> {
    if (!existsSync(releaseOf(artifact)))
      throw new ShiponceError('start_failed', "This release's files are not in the data folder. Publish it again.");
    return inTurn(artifact, async () => use(await ReleaseFolder.open(folders, releaseOf(artifact), builtAt)));
  }

  /** Copies what is to be taken from a folder that is in use. */
  async function copyOut(release: ReleaseFolder, transfers: Transfer[], users: string[], copies: string) {
    const groups = [...new Set(groupsOf((await Promise.all(users.map((user) => treeOf(user)))).flat()))];
    const databases = (await release.differences()).filter(({ path }) => DATABASE.test(path) || path.endsWith('-wal'));
    for (const { kept } of transfers.filter(({ action }) => action === 'take')) {
      const to = dirname(copies + kept.path.slice(ROOT.length));
      await mkdir(to, { recursive: true });
      const from = release.fileAt(kept.path);
      const paused = databases.some(({ path }) => path.startsWith(kept.path)) ? groups.join(' ') : '';
      // cp fails for each companion that is not there, and for each file that the app deletes meanwhile.
      const command = [...copyCommand(from, to).slice(0, -1), ...COMPANIONS.map((ending) => from + ending), to];
      const options = { detached: true, env: { LC_ALL: 'C' }, lines: true } as const;
      const { stderr } = await execa('sh', ['-c', COPY_WHILE_PAUSED, 'sh', paused, ...command], options);
      const failure = stderr.find((line) => !/No such (file|process)/.test(line));
      if (failure) throw new Error(failure);
    }
  }

  async function workdirOf(origin: Origin, looking: Looking): Promise<Workdir> {
    const { artifact } = origin;
    const { builtAt } = looking;
    const folder = releaseOf(artifact);
    const fileAt = (path: string) => folder + path.slice(ROOT.length);
    const users = await usersOf(origin, looking);
    return {
      shared: true,
      layout: (start) => files.layoutOf(artifact, start),
      inUse: users.length > 0,
      differences: () => using(artifact, (release) => release.differences(), builtAt),
      async stat(path) {
        const stats = await lstat(fileAt(path)).catch(ifAbsent);
        return (
          stats && { type: stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other', mtimeMs: stats.mtimeMs }
        );
      },
      wasLinked: (path) => using(artifact, async (release) => release.wasLinked(path), builtAt),
      async *filesIn(top) {
        for await (const { path } of walk(folder, top.slice(ROOT.length))) yield ROOT + path;
      },
      transfer: (transfers, seeds) =>
        using(artifact, async (release) => {
          // An instance may have started since the folder was looked at.
          const present = await usersOf(origin, looking);
          if (users.length + present.length === 0) return release.transfer(transfers, seeds);
          const copies = join(folders.snapshots, randomUUID());
          try {
            await copyOut(release, transfers, present, copies);
            return await release.transfer(transfers, seeds, copies);
          } finally {
            await discard(folders, copies);
          }
        }),
    };
  }

  /** In a folder that is in use, what the app has written stays where it is. */
  async function linkable(release: ReleaseFolder, kept: Kept[]): Promise<Kept[]> {
    const written = await release.differences();
    for (const each of kept) {
      const linked = await release.volumeLinkedAt(each.path);
      if (!linked || linked === release.targetOf(each)) continue;
      throw new ShiponceError(
        'start_failed',
        `Another service runs from the same folder with a different volume at ${posix.relative(ROOT, each.path)}. Without containers they cannot both have that path: give one of them another.`,
      );
    }
    return kept.filter((each) => !written.some(({ path }) => isWithin(path, each.path) || path === `${each.path}-wal`));
  }

  const files: KeptFiles = {
    layoutOf: async (_artifact, start) => ({ root: ROOT, folder: posix.join(ROOT, start?.cwd || '.'), volumes: [] }),
    seed: async ({ artifact }, transfers, seeds) => using(artifact, (release) => release.transfer(transfers, seeds)),
    workdirsOf: async ({ builtAt, ...origin }) =>
      existsSync(releaseOf(origin.artifact)) ? [await workdirOf(origin, { builtAt })] : undefined,
  };

  /** Links the kept paths into the artifact's folder, and begins something in it before anything else can change it. */
  async function enter<T>(spec: InstanceSpec, begin: (folder: string) => Promise<T>): Promise<T> {
    const { artifact, kept = [] } = spec;
    return using(artifact, async (release) => {
      // What an instance that has exited wrote is not collected until it is removed.
      if ((await usersOf(spec, { withExited: true })).length > 0) {
        if (kept.length > 0) await release.link(await linkable(release, kept));
      } else {
        await release.unlinkAllBut(kept);
        await release.link(kept);
      }
      return begin(release.folder);
    });
  }

  async function runIn<T>(execution: Execution, run: (folder: string) => Promise<T>): Promise<T> {
    const folder = await enter(execution, async (entered) => {
      runs.add(execution);
      return entered;
    });
    try {
      return await run(folder);
    } finally {
      runs.delete(execution);
      await execution.afterwards?.(await workdirOf(execution, { withExited: true }));
    }
  }

  return { files, enter, runIn };
}
