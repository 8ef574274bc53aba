import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { type Hold, type Keeping, updateDataRow } from '../data/snapshots/hold.js';
import { addVolumesLike } from '../data/snapshots/put-back.js';
import { getDump, putDump, setStoredBytes, storeOf, withStore } from '../data/snapshots/store.js';
import { record } from '../data/snapshots/take.js';
import { newId } from '../database/ids.js';
import type { VolumeRow } from '../database/tables/releases.js';
import { type Contents, SNAPSHOTS, VOLUMES } from './format.js';

export interface Backed {
  contents: Contents;
  /** The project's id in the backup, and its rows of `volumes` there. */
  projectId: string;
  volumes: VolumeRow[];
  items(): AsyncIterable<{ name: string; content: Readable }>;
  scratch: string;
}

/**
 * Makes a project's data in a backup a snapshot of the held project, and leaves that one's own data alone. Undefined if
 * the backup has none. The data is first unpacked into volumes of its own, whichever format the backup has.
 */
export async function importData(keeping: Keeping, hold: Hold, backed: Backed) {
  const { runtime } = keeping;
  const present = backed.contents.data[backed.projectId]?.present;
  const rows: VolumeRow[] = present
    ? JSON.parse(present.volumes)
    : backed.volumes.filter(({ id }) => backed.contents.volumes.includes(id));
  if (!present && rows.length === 0) return undefined;

  // The same names each time, so that another try removes what a killed one left.
  const unpacking = { projectId: `${hold.projectId}-import`, signal: hold.signal };
  const unpacked = new Map(
    rows.map(({ id }, index) => [id, { id: `${unpacking.projectId}-${index}`, projectId: hold.projectId }]),
  );
  const volumes = [...unpacked.values()];
  const pathsOf = (paths: Record<string, string>) =>
    Object.fromEntries([...unpacked].map(([id, volume]) => [id, paths[volume.id] as string]));
  const dumpFile = join(backed.scratch, 'dump');
  try {
    for await (const { name, content } of backed.items()) {
      const volume =
        name === SNAPSHOTS + backed.projectId
          ? storeOf(unpacking.projectId)
          : name.startsWith(VOLUMES) && unpacked.get(name.slice(VOLUMES.length));
      if (volume) await runtime.volumes.import(volume, content);
    }
    if (present) {
      await withStore(keeping, unpacking, { write: volumes }, async (copier) => {
        await copier.call('putBack', present.id, pathsOf(copier.paths));
        const dump = await getDump(copier, present.id);
        if (dump) await writeFile(dumpFile, dump, { mode: 0o600 });
      });
    }

    const id = newId('s');
    await hold.write((tx) => updateDataRow(tx, hold.projectId).set({ untidy: 1 }).execute());
    const { addedBytes, files, bytes } = await withStore(keeping, hold, { read: volumes }, async (copier) => {
      await copier.call('begin', pathsOf(copier.paths), null);
      const dump = present?.has_database ? await putDump(copier, createReadStream(dumpFile)) : undefined;
      const made = await copier.call('commit', id, dump?.objects ?? null);
      return { ...made, bytes: made.bytes + (dump?.bytes ?? 0) };
    });
    const copy = { id, files, bytes, volumes: JSON.stringify(rows), has_database: present?.has_database ?? 0 };
    return await hold.write(async (tx, project) => {
      await setStoredBytes(tx, project, (before) => before + addedBytes);
      await addVolumesLike(tx, rows, project.id);
      // What is live here has nothing to do with this data.
      return record(keeping, tx, { ...project, live_id: null }, copy, { reason: 'backup' });
    });
  } finally {
    for (const volume of [storeOf(unpacking.projectId), ...volumes]) await runtime.volumes.remove(volume);
  }
}
