import { Readable } from 'node:stream';
import type { Queries } from '../../database/database.js';
import type { ProjectRow } from '../../database/tables/publishing.js';
import { ShiponceError } from '../../errors/error.js';
import { type Copier, withCopier } from '../../runtimes/copier/copier.js';
import type { CopierJob } from '../../runtimes/copier/copying.js';
import type { Volume } from '../../runtimes/runtime.js';
import { addToAccount } from '../../sources/ledger/account.js';
import { volumesOf } from '../volumes.js';
import { type Hold, type Keeping, readDataRow, updateDataRow } from './hold.js';

const DUMP_CHUNK_BYTES = 2 ** 20;

/** A project's snapshots are in one more volume, which no app is given. */
export const storeOf = (projectId: string): Volume => ({ id: `${projectId}-snapshots`, projectId });

export const asVolume = ({ id, project_id }: { id: string; project_id: string }): Volume => ({
  id,
  projectId: project_id,
});

/** False where an installation has several Swarm managers, and the project's data is on another. */
export async function isWithinReach({ database, runtime }: Keeping, projectId: string): Promise<boolean> {
  return runtime.copying.reaches([storeOf(projectId), ...(await volumesOf(database, projectId)).map(asVolume)]);
}

export const OUT_OF_REACH =
  "The project's data is on another Swarm manager, and only a server that uses that node's engine can copy it.";

/** Runs a copier that has the project's snapshots open. */
export async function withStore<T>(
  { runtime }: Keeping,
  { projectId, signal }: Pick<Hold, 'projectId' | 'signal'>,
  { read = [], write = [] }: Partial<CopierJob>,
  work: (copier: Copier) => Promise<T>,
): Promise<T> {
  const store = storeOf(projectId);
  if (!(await runtime.copying.reaches([store, ...read, ...write])))
    throw new ShiponceError('runtime_unavailable', OUT_OF_REACH);
  return withCopier(runtime.copying, { projectId, read, write: [store, ...write] }, signal, async (copier) => {
    await copier.call('open', copier.paths[store.id] as string);
    return work(copier);
  });
}

/** Stores a dump of the database, and gives its objects. */
export async function putDump({ call }: Copier, dump: Readable): Promise<{ objects: string[]; bytes: number }> {
  const objects: string[] = [];
  // Pieces of one size, so that two dumps of the same data share them.
  let pending = Buffer.alloc(0);
  for await (const bytes of dump) {
    pending = Buffer.concat([pending, bytes]);
    for (; pending.length >= DUMP_CHUNK_BYTES; pending = pending.subarray(DUMP_CHUNK_BYTES))
      objects.push(await call('put', pending.toString('base64', 0, DUMP_CHUNK_BYTES)));
  }
  const bytes = objects.length * DUMP_CHUNK_BYTES + pending.length;
  return { objects: [...objects, await call('put', pending.toString('base64'))], bytes };
}

/** Undefined if the project had no database then. */
export async function getDump({ call }: Copier, snapshotId: string): Promise<Readable | undefined> {
  const objects = await call('dumpOf', snapshotId);
  async function* chunks() {
    for (const object of objects ?? []) yield Buffer.from(await call('get', object), 'base64');
  }
  return objects ? Readable.from(chunks(), { objectMode: false }) : undefined;
}

/** Records what the project's snapshots take on disk, and counts the difference in its account's storage. */
export async function setStoredBytes(tx: Queries, project: ProjectRow, bytesAfter: (before: number) => number) {
  const before = (await readDataRow(tx, project.id))?.snapshot_bytes ?? 0;
  const after = bytesAfter(before);
  if (after === before) return;
  await updateDataRow(tx, project.id).set({ snapshot_bytes: after }).execute();
  await addToAccount(tx, project.account_id, after - before);
}
