import type { Queries } from '../../database/database.js';
import { newId } from '../../database/ids.js';
import type { VolumeRow } from '../../database/tables/releases.js';
import { volumesOf } from '../volumes.js';
import type { Hold, Keeping } from './hold.js';
import { asVolume, getDump, withStore } from './store.js';
import type { Copy } from './take.js';

/** Replaces a project's data. It is safe to repeat, and nothing may use the data meanwhile. */
export type PutBack = () => Promise<void>;

/**
 * Does all that leaves the target's data alone, such as loading the database beside the live one, and then hands `use`
 * the step that replaces it. The copy is in the held project's store, and the target is that project or its preview.
 */
export async function preparingPutBack(
  keeping: Keeping,
  hold: Hold,
  { copy, targetId }: { copy: Copy; targetId: string },
  use: (putBack: PutBack) => Promise<void>,
): Promise<void> {
  const { database, databases } = keeping;
  const staged = await withStore(keeping, hold, {}, async (copier) => {
    const dump = await getDump(copier, copy.id);
    return dump && databases.stage(targetId, dump, { signal: hold.signal });
  });

  async function putBack(): Promise<void> {
    const sources = await hold.write((tx) => matchVolumes(tx, JSON.parse(copy.volumes), targetId));
    const write = (await volumesOf(database, targetId)).map(asVolume);
    if (write.length > 0) {
      await withStore(keeping, hold, { write }, ({ call, paths }) =>
        call(
          'putBack',
          copy.id,
          Object.fromEntries(write.map(({ id }) => [sources.get(id) ?? id, paths[id] as string])),
        ),
      );
    }
    hold.signal.throwIfAborted();
    await staged?.commit();
  }

  try {
    await use(putBack);
  } finally {
    await staged?.discard();
  }
}

/** Gives the target a row like each of these, and returns the ids of the rows that its own stand for. */
export async function matchVolumes(tx: Queries, rows: VolumeRow[], targetId: string): Promise<Map<string, string>> {
  const present = await volumesOf(tx, targetId);
  const sources = new Map<string, string>();
  for (const { id: sourceId, project_id, ...rest } of rows) {
    const isLike = (row: VolumeRow) => !sources.has(row.id) && row.owner === rest.owner && row.path === rest.path;
    const id = project_id === targetId ? sourceId : (present.find(isLike)?.id ?? newId('v'));
    sources.set(id, sourceId);
    await tx.db
      .insertInto('volumes')
      .values({ ...rest, id, project_id: targetId })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(rest))
      .execute();
  }
  if (rows.length > 0) await tx.db.updateTable('projects').set({ has_volume: 1 }).where('id', '=', targetId).execute();
  return sources;
}
