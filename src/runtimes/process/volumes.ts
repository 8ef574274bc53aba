import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, mkdir, readlink, rename, symlink } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import { ShiponceError } from '../../errors/error.js';
import { ifAbsent } from '../../errors/if-absent.js';
import type { InstanceSpec } from '../runtime.js';
import { packFolder } from './archives.js';
import { copyCommand, discard, type Folders } from './folders.js';
import { groupsOf, treeOf } from './process-tree.js';

/** Links a project's volume into a release. Files that the first release brings at that path become its contents. */
export async function linkVolume(
  folders: Folders,
  { volumeId, service }: InstanceSpec,
  folder: string,
  isHeld: (volumeId: string) => Promise<boolean>,
): Promise<void> {
  if (!service.volume || !volumeId) return;
  const volume = join(folders.volumes, volumeId);
  const path = join(folder, service.start?.cwd ?? '', service.volume);
  const target = relative(dirname(path), volume);
  await mkdir(folders.volumes, { recursive: true });
  const present = await lstat(path).catch(ifAbsent);
  if (present?.isDirectory() && !existsSync(volume)) await rename(path, volume);
  await mkdir(volume, { recursive: true });
  const linked = present?.isSymbolicLink() ? await readlink(path) : undefined;
  if (linked === target) return;
  if (linked && (await isHeld(basename(linked)))) {
    throw new ShiponceError(
      'start_failed',
      `Another service runs from the same folder with a different volume at ${service.volume}. Without containers they cannot both have that path: give one of them another.`,
    );
  }
  await discard(folders, path);
  await mkdir(dirname(path), { recursive: true });
  await symlink(target, path);
}

// One detached script pauses, copies and resumes, so that the app goes on even if the backup is killed halfway.
const COPY_WHILE_PAUSED = `
groups=$1; shift
for group in $groups; do kill -s STOP -- "-$group"; done
"$@"; status=$?
for group in $groups; do kill -s CONT -- "-$group"; done
exit $status`;

/** A tar of the volume at one moment. The named instances are paused for as long as a local copy takes. */
export async function snapshotVolume(folders: Folders, id: string, instances: string[]) {
  const volume = join(folders.volumes, id);
  if (!existsSync(volume)) return undefined;
  const trees = await Promise.all(instances.map((name) => treeOf(join(folders.instances, name))));
  const groups = [...new Set(groupsOf(trees.flat()))].join(' ');
  const copy = join(folders.snapshots, randomUUID());
  await mkdir(folders.snapshots, { recursive: true });
  try {
    await execa('sh', ['-c', COPY_WHILE_PAUSED, 'sh', groups, ...copyCommand(volume, copy)], { detached: true });
  } catch (error) {
    await discard(folders, copy);
    throw error;
  }
  return packFolder(copy, () => discard(folders, copy));
}
