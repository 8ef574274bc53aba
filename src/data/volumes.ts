import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { VolumeRow } from '../database/tables/releases.js';
import type { PlannedService } from '../plan/plan.js';
import type { Volumes } from '../runtimes/runtime.js';

type Use = Pick<VolumeRow, 'service' | 'owner' | 'path'>;

/** Services of one folder that name the same path see the same files, as they do on their author's machine. */
const useOf = ({ name, root, recipe, volume }: PlannedService): Use => ({
  service: name,
  owner: recipe.type === 'image' ? `service ${name}` : `folder ${root}`,
  path: volume ?? '',
});

const isSamePlace = (a: Use, b: Use) => a.owner === b.owner && a.path === b.path;

/** In order of certainty: a volume follows its service through a new path, a new name or a move to another folder. */
const LIKENESSES: ((volume: Use, use: Use) => boolean)[] = [
  isSamePlace,
  (volume, use) => volume.service === use.service,
  (volume, use) => volume.owner === use.owner,
  (volume, use) => volume.path === use.path,
];

/** Decides which of the project's volumes each service gets, and which are new. */
export async function assignVolumes(queries: Queries, projectId: string, services: PlannedService[]) {
  const all = services.filter(({ volume, site }) => volume && !site).map(useOf);
  const uses = all.filter((use) => all.find((each) => isSamePlace(each, use)) === use);
  const free = new Set(uses.length > 0 ? await volumesOf(queries, projectId) : []);
  const ids = new Map<Use, string>();
  for (const isLike of LIKENESSES) {
    for (const use of uses.filter((each) => !ids.has(each))) {
      const [volume, ...rivals] = [...free].filter((each) => isLike(each, use));
      if (!volume || rivals.length > 0 || uses.some((each) => each !== use && !ids.has(each) && isLike(volume, each)))
        continue;
      ids.set(use, volume.id);
      free.delete(volume);
    }
  }
  const rows = uses.map((use) => ({ ...use, id: ids.get(use) ?? newId('v'), project_id: projectId }));

  return {
    idOf: (service: PlannedService) => rows.find((row) => isSamePlace(row, useOf(service)))?.id,
    async record({ db }: Queries): Promise<void> {
      for (const { id, project_id, ...use } of rows) {
        await db
          .insertInto('volumes')
          .values({ id, project_id, ...use })
          .onConflict((conflict) => conflict.column('id').doUpdateSet(use))
          .execute();
      }
      if (rows.length > 0)
        await db.updateTable('projects').set({ has_volume: 1 }).where('id', '=', projectId).execute();
    },
  };
}

export const volumesOf = ({ db }: Queries, projectId: string) =>
  db.selectFrom('volumes').selectAll().where('project_id', '=', projectId).execute();

/** Erases a deleted project's volumes. Each row goes after its volume, so that a failure leaves it to be tried again. */
export async function removeVolumes(queries: Queries, volumes: Volumes, projectId: string): Promise<void> {
  for (const { id } of await volumesOf(queries, projectId)) {
    await volumes.remove({ id, projectId });
    await queries.db.deleteFrom('volumes').where('id', '=', id).execute();
  }
}
