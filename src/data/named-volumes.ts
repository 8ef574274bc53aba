import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { PlannedService } from '../plan/plan.js';
import type { Manifest } from '../sources/manifest.js';
import { assignVolumes, volumesOf } from './volumes.js';

/**
 * As `assignVolumes`, for a plan in which some volumes have names, as a compose file's and add-ons' do. Such a volume
 * is found by its name, and services that give the same name share it, each at a path of its own.
 */
export async function assignAllVolumes(
  queries: Queries,
  projectId: string,
  services: PlannedService[],
  source: Manifest,
) {
  const unnamed = new Map(
    services.map((service) => {
      const { volume = [], volumeNames } = service;
      return [
        service,
        volumeNames ? { ...service, volume: [volume].flat().filter((path) => !volumeNames[path]) } : service,
      ];
    }),
  );
  const others = await assignVolumes(queries, projectId, [...unnamed.values()], source);
  const usesOf = ({ name, volumeNames = {} }: PlannedService) =>
    Object.entries(volumeNames).map(([path, volume]) => ({ service: name, owner: `volume ${volume}`, path }));
  const uses = services.flatMap(usesOf);
  const existing = uses.length > 0 ? await volumesOf(queries, projectId) : [];

  const taken = services.flatMap((service) => others.of(unnamed.get(service) ?? service).mounts ?? []);
  const free = new Set(
    existing.filter(
      ({ id, kind, owner }) =>
        kind !== 'linked' && !taken.some((each) => each.id === id) && !uses.some((use) => use.owner === owner),
    ),
  );
  const rows = new Map<string, (typeof uses)[number] & { id: string }>();
  for (const use of uses) {
    if (rows.has(use.owner)) continue;
    // What a service kept at a path stays there when the volume gets a name, or another one.
    const row =
      existing.find(({ owner }) => owner === use.owner) ??
      [...free].find(({ service, path }) => service === use.service && path === use.path);
    if (row) free.delete(row);
    rows.set(use.owner, { ...use, id: row?.id ?? newId('v') });
  }

  return {
    of(service: PlannedService) {
      const own = others.of(unnamed.get(service) ?? service);
      const named = usesOf(service).map(({ owner, path }) => ({ id: rows.get(owner)?.id ?? '', path }));
      return named.length > 0 ? { ...own, mounts: [...(own.mounts ?? []), ...named] } : own;
    },
    async record(tx: Queries): Promise<void> {
      await others.record(tx);
      for (const { id, ...use } of rows.values()) {
        // Like an image's own volume, it is never handed to another service that merely names a similar folder.
        const columns = { ...use, kind: 'image' } as const;
        await tx.db
          .insertInto('volumes')
          .values({ id, project_id: projectId, ...columns })
          .onConflict((conflict) => conflict.column('id').doUpdateSet(columns))
          .execute();
      }
    },
  };
}
