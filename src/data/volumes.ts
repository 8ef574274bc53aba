import { posix } from 'node:path';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { VolumeRow } from '../database/tables/releases.js';
import type { PlannedService } from '../plan/plan.js';
import type { Volumes } from '../runtimes/runtime.js';
import { isFile, type Manifest } from '../sources/manifest.js';

type Use = Pick<VolumeRow, 'service' | 'owner' | 'path'>;

/** Services of one folder see the same files, as they do on their author's machine. */
export const ownerOf = ({ name, root, hasOwnFiles }: { name: string; root: string; hasOwnFiles?: boolean }) =>
  hasOwnFiles ? `service ${name}` : `folder ${root}`;

/** An image's files are its service's own, and so are those of a compose file's service, as they are under Docker. */
const standsAlone = ({ recipe, container }: Pick<PlannedService, 'recipe' | 'container'>) =>
  recipe.type === 'image' || container !== undefined;

const usesOf = ({ name, root, volume = [], ...how }: PlannedService): Use[] =>
  [volume]
    .flat()
    .map((path) => ({ service: name, owner: ownerOf({ name, root, hasOwnFiles: standsAlone(how) }), path }));

const isSamePlace = (a: Use, b: Use) => a.owner === b.owner && a.path === b.path;

/** In order of certainty: a volume follows its service through a new path, a new name or a move to another folder. */
const LIKENESSES: ((volume: Use, use: Use) => boolean)[] = [
  isSamePlace,
  (volume, use) => volume.service === use.service && volume.path === use.path,
  (volume, use) => volume.service === use.service,
  (volume, use) => volume.owner === use.owner,
  (volume, use) => volume.path === use.path,
];

/** Decides which of the project's volumes holds each folder that a `volume` setting names, and which are new. */
export async function assignVolumes(queries: Queries, projectId: string, services: PlannedService[], source: Manifest) {
  const servers = services.filter(({ site }) => !site);
  const existing = servers.some(({ volume }) => volume) ? await volumesOf(queries, projectId) : [];

  /** What the source does not have is taken for a file if its name has an extension. */
  function namesFile(use: Use, { root }: PlannedService): boolean {
    const path = posix.join(root, use.path);
    if (isFile(source.get(path))) return true;
    if (existing.some((volume) => isSamePlace(volume, use))) return false;
    return /[^/]\.[a-z]\w+$/i.test(use.path) && ![...source.keys()].some((each) => each.startsWith(`${path}/`));
  }
  const foldersOf = (service: PlannedService) => usesOf(service).filter((use) => !namesFile(use, service));

  const all = servers.flatMap(foldersOf);
  const uses = all.filter((use) => all.find((each) => isSamePlace(each, use)) === use);
  const free = new Set(existing.filter((row) => row.kind === 'declared' || uses.some((use) => isSamePlace(row, use))));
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
    /** What a released service needs to find its volumes. */
    of(service: PlannedService) {
      const folders = foldersOf(service);
      const mounts = rows
        .filter((row) => folders.some((use) => isSamePlace(row, use)))
        .map(({ id, path }) => ({ id, path }));
      return { ...(mounts.length > 0 && { mounts }), ...(standsAlone(service) && { hasOwnFiles: true }) };
    },
    async record({ db }: Queries): Promise<void> {
      for (const { id, project_id, ...use } of rows) {
        await db
          .insertInto('volumes')
          .values({ id, project_id, ...use })
          .onConflict((conflict) => conflict.column('id').doUpdateSet(use))
          .execute();
      }
    },
  };
}

export const volumesOf = ({ db }: Queries, projectId: string) =>
  db.selectFrom('volumes').selectAll().where('project_id', '=', projectId).orderBy('id').execute();

/** Erases a deleted project's volumes. Each row goes after its volume, so that a failure leaves it to be tried again. */
export async function removeVolumes(queries: Queries, volumes: Volumes, projectId: string): Promise<void> {
  for (const { id } of await volumesOf(queries, projectId)) {
    await volumes.remove({ id, projectId });
    await queries.db.deleteFrom('volumes').where('id', '=', id).execute();
  }
}
