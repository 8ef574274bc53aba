import { randomUUID } from 'node:crypto';
import { lstat, mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { ifAbsent } from '../../errors/if-absent.js';

/** Where the runtime keeps each kind of thing, one entry per name, project or port. */
export type Folders = Record<
  'root' | 'releases' | 'work' | 'instances' | 'ports' | 'peers' | 'caches' | 'volumes' | 'snapshots' | 'trash',
  string
>;

export function foldersIn(dataDir: string): Folders {
  const root = join(dataDir, 'process');
  return {
    root,
    releases: join(root, 'releases'),
    work: join(root, 'work'),
    instances: join(root, 'instances'),
    ports: join(root, 'ports'),
    peers: join(root, 'peers'),
    caches: join(root, 'caches'),
    volumes: join(root, 'volumes'),
    snapshots: join(root, 'snapshots'),
    trash: join(root, 'trash'),
  };
}

export async function namesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(ifAbsent)) ?? [];
}

/** Gives a file this text in one step, so that a program which reads it meanwhile never finds it empty. */
export async function ensureFile(path: string, text: string, mode = 0o644): Promise<void> {
  if ((await readFile(path, 'utf8').catch(ifAbsent)) === text) return;
  const partial = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(partial, text, { mode });
  await rename(partial, path);
}

export const DAY_MS = 24 * 60 * 60 * 1000;

/** Whether something exists and was last changed this long ago. */
export async function isOlder(path: string, ms: number): Promise<boolean> {
  const stats = await lstat(path).catch(ifAbsent);
  return stats !== undefined && Date.now() - stats.mtimeMs > ms;
}

/** Takes a folder away at once, however large. The next `emptyTrash` frees its space. */
export async function discard(folders: Folders, path: string): Promise<void> {
  await mkdir(folders.trash, { recursive: true });
  await rename(path, join(folders.trash, randomUUID())).catch(ifAbsent);
}

/** Another process deletes, since thousands of unlinks would fill the thread pool that serves files. */
export async function emptyTrash(folders: Folders): Promise<void> {
  const names = (await namesIn(folders.trash)).slice(0, 1000);
  if (names.length === 0) return;
  const script = 'rm -rf -- "$@" || { chmod -R u+rwx -- "$@"; rm -rf -- "$@"; }';
  await inBackground(['sh', '-c', script, 'sh', ...names], folders.trash);
}

/** Runs a chore at low priority. It does not keep the server from stopping, and ends with it. */
export async function inBackground(argv: string[], cwd: string): Promise<void> {
  const chore = execa('nice', argv, { cwd, stdio: 'ignore' });
  chore.unref();
  await chore;
}

/** Copies a tree with its links and modes, sharing blocks where the file system can. */
export function copyCommand(from: string, to: string): [string, ...string[]] {
  return process.platform === 'linux' ? ['cp', '-a', '--reflink=auto', from, to] : ['cp', '-a', from, to];
}
