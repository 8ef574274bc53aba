import type { StoredData } from '../contract/projects.js';
import { describeData } from '../contract/stored-data.js';
import type { Queries } from '../database/database.js';
import { ShiponceError } from '../errors/error.js';

type Kind = (queries: Queries, projectIds: string[]) => Promise<{ project_id: string; name: string }[]>;

/** Each kind of data that deleting a project erases, with the query that names what projects have of it. */
const KINDS: Record<StoredData['kind'], Kind> = {
  async files({ db }, ids) {
    const volumes = await db
      .selectFrom('volumes')
      .select(['project_id', 'kind', 'path', 'paths'])
      .where('project_id', 'in', ids)
      .execute();
    return volumes.flatMap(({ project_id, kind, path, paths }) =>
      (kind === 'linked' ? (JSON.parse(paths) as string[]) : [path || 'its volume']).map((name) => ({
        project_id,
        name,
      })),
    );
  },
  async database({ db }, ids) {
    const rows = await db
      .selectFrom('app_databases')
      .select('project_id')
      .where('project_id', 'in', ids)
      .where('made', '=', 1)
      .execute();
    return rows.map(({ project_id }) => ({ project_id, name: 'PostgreSQL' }));
  },
};

/** Past this, the rest of a project's data of one kind is counted and not named. */
const NAMED = 10;

/** What would be erased with each of the projects, by its id: its own data and its previews'. */
export async function storedData(queries: Queries, ids: string[]): Promise<Map<string, StoredData[]>> {
  const projects = await queries.db
    .selectFrom('projects')
    .select(['id', 'name', 'parent_id'])
    .where((eb) => eb.or([eb('id', 'in', ids), eb('parent_id', 'in', ids)]))
    .where('deleted_at', 'is', null)
    .orderBy('name')
    .execute();
  const data = new Map(ids.map((id) => [id, [] as StoredData[]]));
  const all = ['', ...projects.map(({ id }) => id)];
  for (const [kind, find] of Object.entries(KINDS) as [StoredData['kind'], Kind][]) {
    const found = await find(queries, all);
    for (const { id, name: project, parent_id } of projects) {
      const names = found.filter(({ project_id }) => project_id === id).map(({ name }) => name);
      if (names.length === 0) continue;
      const more = names.length > NAMED ? ` and ${names.length - NAMED} more` : '';
      const description = names.sort().slice(0, NAMED).join(', ') + more;
      for (const owner of [id, parent_id]) data.get(owner ?? '')?.push({ project, kind, description });
    }
  }
  return data;
}

export async function refuseToEraseData(queries: Queries, projectId: string): Promise<void> {
  const data = (await storedData(queries, [projectId])).get(projectId) ?? [];
  if (data.length === 0) return;
  throw new ShiponceError(
    'volume_not_confirmed',
    `Deleting the project erases data for good: ${describeData(data)}. Confirm with deleteVolume, or unpublish to keep the data.`,
  );
}
