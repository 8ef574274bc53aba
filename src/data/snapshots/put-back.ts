import type { Queries } from '../../database/database.js';
import { newId } from '../../database/ids.js';
import type { VolumeRow } from '../../database/tables/releases.js';
import type { Volume } from '../../runtimes/runtime.js';
import { collectEnded, forgetCopies } from '../files/collect.js';
import { withFilesLocked } from '../files/lock.js';
import { volumesOf } from '../volumes.js';
import type { Hold, Keeping } from './hold.js';
import { asVolume, getDump, withStore } from './store.js';
import type { Copy } from './take.js';

/** Replaces a project's data. It is safe to repeat, and nothing may use the data meanwhile. */
export type PutBack = () => Promise<void>;

/** What is to stay as it is. */
export interface Left {
  volumes: Set<string>;
  database: boolean;
}

/**
 * Does all that leaves the target's data alone, such as loading the database beside the live one, and then hands `use`
 * the step that replaces it. The copy is in the held project's store, and the target is that project or its preview.
 */
export async function preparingPutBack(
  keeping: Keeping,
  hold: Hold,
  { copy, targetId, leave }: { copy: Copy; targetId: string; leave?: Left },
  use: (putBack: PutBack) => Promise<void>,
): Promise<void> {
  const { database, databases, runtime } = keeping;
  const staged = await withStore(keeping, hold, {}, async (copier) => {
    const dump = leave?.database ? undefined : await getDump(copier, copy.id);
    return dump && databases.stage(targetId, dump, { signal: hold.signal });
  });

  async function putBack(): Promise<void> {
    // What ended instances wrote belongs to the data that is replaced, and must not be moved in afterwards.
    await collectEnded(keeping, targetId);
    await withFilesLocked(database, targetId, putVolumesBack);
    hold.signal.throwIfAborted();
    await staged?.commit();
  }

  async function putVolumesBack(): Promise<void> {
    await forgetCopies(keeping, targetId);
    const sources = await hold.write((tx) => matchVolumes(tx, JSON.parse(copy.volumes), targetId));
    const write: Volume[] = [];
    for (const row of await volumesOf(database, targetId)) {
      if (leave?.volumes.has(row.id)) continue;
      if (sources.has(row.id) || row.kind !== 'linked') write.push(asVolume(row));
      else {
        await runtime.volumes.remove(asVolume(row));
        await hold.write(({ db }) => db.deleteFrom('volumes').where('id', '=', row.id).execute());
      }
    }
    if (write.length === 0) return;
    await withStore(keeping, hold, { write }, ({ call, paths }) => {
      const bySource = write.map(({ id }) => [sources.get(id)?.id ?? id, paths[id]]);
      return call('putBack', copy.id, Object.fromEntries(bySource));
    });
  }

  try {
    await use(putBack);
  } finally {
    await staged?.discard();
  }
}

/** For each of these rows, the id of the target's volume that stands for it, which may be a new one. */
async function counterparts(tx: Queries, rows: VolumeRow[], targetId: string): Promise<Map<string, VolumeRow>> {
  const present = await volumesOf(tx, targetId);
  const pairs = new Map<string, VolumeRow>();
  for (const row of rows) {
    const isLike = ({ id, kind, owner, path }: VolumeRow) =>
      !pairs.has(id) && kind === row.kind && owner === row.owner && path === row.path;
    pairs.set(row.project_id === targetId ? row.id : (present.find(isLike)?.id ?? newId('v')), row);
  }
  return pairs;
}

/** Gives the target the volumes that it lacks of these, so that a build finds them for its services. */
export async function addVolumesLike(
  tx: Queries,
  rows: VolumeRow[],
  targetId: string,
): Promise<Map<string, VolumeRow>> {
  const pairs = await counterparts(tx, rows, targetId);
  for (const [id, row] of pairs) {
    await tx.db
      .insertInto('volumes')
      .values({ ...row, id, project_id: targetId, seeded_for: null })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  return pairs;
}

/** Makes the target's rows say what these do. Any other volume is about to be emptied, and so to be seeded anew. */
async function matchVolumes(tx: Queries, rows: VolumeRow[], targetId: string): Promise<Map<string, VolumeRow>> {
  const pairs = await addVolumesLike(tx, rows, targetId);
  await tx.db
    .updateTable('volumes')
    .set({ seeds: '{}', seeded_for: null })
    .where('project_id', '=', targetId)
    .execute();
  for (const [id, { id: _, seeded_for, project_id, ...rest }] of pairs)
    await tx.db.updateTable('volumes').set(rest).where('id', '=', id).execute();
  return pairs;
}
