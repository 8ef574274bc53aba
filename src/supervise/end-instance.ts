import { collectEnded } from '../data/files/collect.js';
import { deleteWriter } from '../data/files/writers.js';
import type { Hosting } from './hosting.js';

/**
 * Ends an instance, moves what it wrote into volumes, and only then removes it. If this is cut short the instance is
 * still there, and whoever retires it next does the same. The files of one that took no visitors are not `wanted`.
 */
export async function endInstance(hosting: Hosting, name: string, graceSeconds: number, wanted = true): Promise<void> {
  const { database, runtime } = hosting;
  const writer = await database.db
    .selectFrom('writers')
    .select('project_id')
    .where('name', '=', name)
    .executeTakeFirst();
  if (writer && wanted) {
    await runtime.running.halt(name, graceSeconds);
    await collectEnded(hosting, writer.project_id, name);
  } else if (writer) await deleteWriter(database, name);
  await runtime.running.stop(name, graceSeconds);
}
