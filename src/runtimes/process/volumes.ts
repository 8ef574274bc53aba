import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { packFolder } from './archives.js';
import { copyCommand, discard, type Folders } from './folders.js';
import { groupsOf, treeOf } from './process-tree.js';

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
