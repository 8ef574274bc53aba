import type { RuntimeName } from '../contract/release.js';
import type { Rules, Site } from '../contract/site.js';
import type { Queries } from '../database/database.js';
import type { Service } from './service.js';

/** What a build made: files in the content store, or a folder or image of a runtime. */
export interface Artifact {
  id: string;
  runtime: RuntimeName | null;
  location: string;
}

export interface ReleasedService extends Service {
  artifact: Artifact;
  /** Set if gateways serve it from files. */
  site?: Site;
  /** Of a web service that is a server. */
  rules?: Rules;
  /** The volume of each folder that `volume` names. */
  mounts?: { id: string; path: string }[];
  /** Set if it shares no files with the other services of its folder. */
  hasOwnFiles?: boolean;
  /** Set if that image was named by a tag, which may have moved since. */
  followsTag?: boolean;
}

/** The services that a deployment makes live together, with that deployment's env. */
export interface Release {
  id: string;
  services: ReleasedService[];
}

/** Whether it has an instance for as long as its release is live. */
export const keepsRunning = (service: ReleasedService) =>
  !service.site && service.type !== 'schedule' && service.type !== 'job';

/** Safe to repeat, as a commit whose answer was lost is. */
export async function insertRelease({ db }: Queries, projectId: string, { id, services }: Release): Promise<void> {
  const inserted = await db
    .insertInto('releases')
    .values({ id, project_id: projectId })
    .onConflict((conflict) => conflict.doNothing())
    .returning('id')
    .executeTakeFirst();
  if (!inserted) return;
  const rows = services.map(({ artifact, ...spec }, position) => ({
    release_id: id,
    name: spec.name,
    position,
    type: spec.type,
    artifact_id: artifact.id,
    spec: JSON.stringify(spec),
  }));
  await db.insertInto('services').values(rows).execute();
}

/** Those of the releases that are still kept, by id. */
export async function readReleases({ db }: Queries, ids: (string | null)[]): Promise<Map<string | null, Release>> {
  const releases = new Map<string | null, Release>();
  const wanted = [...new Set(ids)].filter((id) => id !== null);
  if (wanted.length === 0) return releases;
  const rows = await db
    .selectFrom('services as s')
    .innerJoin('artifacts as a', 'a.id', 's.artifact_id')
    .select(['s.release_id', 's.volume_id', 's.spec', 'a.id', 'a.runtime', 'a.location'])
    .where('s.release_id', 'in', wanted)
    .orderBy('s.position')
    .execute();
  for (const { release_id, volume_id, spec, ...artifact } of rows) {
    const release = releases.get(release_id) ?? { id: release_id, services: [] };
    const service = JSON.parse(spec);
    release.services.push({
      ...service,
      artifact,
      ...(volume_id && { mounts: [{ id: volume_id, path: service.volume }] }),
    });
    releases.set(release_id, release);
  }
  return releases;
}

export async function readRelease(queries: Queries, id: string | null): Promise<Release | undefined> {
  return (await readReleases(queries, [id])).get(id);
}

/** Whether publishing the same files again may give other images than this release has. */
export async function followsTags(queries: Queries, id: string | null): Promise<boolean> {
  return (await readRelease(queries, id))?.services.some(({ followsTag }) => followsTag) ?? false;
}
