import { deleteWriters } from '../data/files/writers.js';
import { holdingData, type Keeping, readDataRow, readRestore, updateDataRow } from '../data/snapshots/hold.js';
import { type Left, preparingPutBack } from '../data/snapshots/put-back.js';
import { setStoredBytes, storeOf } from '../data/snapshots/store.js';
import { type Copy, copyData, hasData } from '../data/snapshots/take.js';
import type { AddItem } from './archive.js';
import { type ProjectData, SNAPSHOTS } from './format.js';

// A project's files and database go into a backup as one more snapshot, beside those that it has. So the app is paused no
// longer than for any snapshot, and what the snapshots share is in the backup once.

/** Adds a project's snapshots, with one of its present data. Undefined if it has neither. */
export async function addProjectData(keeping: Keeping, projectId: string, add: AddItem, signal: AbortSignal) {
  const { database, runtime } = keeping;
  if (!(await hasData(keeping, projectId)) && !(await readDataRow(database, projectId))?.snapshot_bytes)
    return undefined;
  const { tar, data } = await holdingData(keeping, projectId, signal, async (hold) => {
    const snapshots = await database.db
      .selectFrom('snapshots')
      .selectAll()
      .where('project_id', '=', projectId)
      .execute();
    // In the middle of a restore, the project's data is still what it was before.
    const undoId = (await readRestore(database, projectId))?.undo_id;
    const present: Copy | undefined = snapshots.find(({ id }) => id === undoId) ?? (await copyData(keeping, hold));
    const storedBytes = (await readDataRow(database, projectId))?.snapshot_bytes ?? 0;
    // No app uses this volume, so it is exported as that of no project, and none is paused.
    const tar = await runtime.volumes.export({ ...storeOf(projectId), projectId: '' });
    return { tar, data: present && ({ present, snapshots, storedBytes } satisfies ProjectData) };
  });
  if (tar) await add(SNAPSHOTS + projectId, tar);
  return tar && data;
}

/** Given a project's store, makes its volumes and its database what they were, and its rows agree with the store. */
export function restoreProjectData(
  keeping: Keeping,
  projectId: string,
  data: ProjectData,
  { leave, signal }: { leave: Left; signal: AbortSignal },
) {
  return holdingData(keeping, projectId, signal, async (hold) => {
    await hold.write(async (tx, project) => {
      // What its instances had written is in the copy.
      await deleteWriters(tx, projectId);
      // The rows in the backup's database are of a moment earlier.
      await tx.db.deleteFrom('snapshots').where('project_id', '=', projectId).execute();
      for (const row of data.snapshots) await tx.db.insertInto('snapshots').values(row).execute();
      await setStoredBytes(tx, project, () => data.storedBytes);
      const last_number = Math.max(0, ...data.snapshots.map(({ number }) => number));
      await updateDataRow(tx, projectId).set({ last_number, base_id: data.present.id, untidy: 1 }).execute();
    });
    await preparingPutBack(keeping, hold, { copy: data.present, targetId: projectId, leave }, (putBack) => putBack());
  });
}
