import type { Deployment } from '../contract/deployments.js';
import type { Warning } from '../contract/warnings.js';
import type { Queries } from '../database/database.js';
import type { DeploymentRow, ProjectRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';
import type { Projects } from './projects.js';

type UrlOf = Projects['urlOf'];

export const isoTime = (ms: number | null) => (ms === null ? null : new Date(ms).toISOString());

/** A deleted project frees its name by appending its id after a slash, which no name may hold. */
export const tombstoneName = (project: ProjectRow) => `${project.name}/${project.id}`;
const nameOf = (project: Pick<ProjectRow, 'name'>) => project.name.replace(/\/.*/, '');

/** Whether a deployment puts an app online, as opposed to taking it off. */
export const servesApp = ({ kind }: Pick<DeploymentRow, 'kind'>) => kind !== 'unpublish' && kind !== 'delete';

/** It follows from the server's settings and not from the build, so it is not stored. */
const WITHOUT_HTTPS: Warning = {
  code: 'preview_without_https',
  message:
    'This preview is served over plain HTTP, because a certificate of its own would put its unguessable address in public logs. Enter no real password in it. For HTTPS, ask the operator to supply a wildcard certificate.',
};

export function toDeployment(
  row: DeploymentRow,
  project: Pick<ProjectRow, 'name' | 'live_id' | 'parent_id'>,
  urlOf: UrlOf,
): Deployment {
  const slug = servesApp(row) ? row.slug : null;
  const isPreview = project.parent_id !== null;
  const url = slug && urlOf(slug, isPreview);
  const lacksHttps = isPreview && slug && url !== urlOf(slug);
  return {
    id: row.id,
    project: nameOf(project),
    number: row.number,
    kind: row.kind,
    status: row.status,
    slug: row.slug,
    url,
    error: JSON.parse(row.error ?? 'null'),
    warnings: [...JSON.parse(row.warnings), ...(lacksHttps ? [WITHOUT_HTTPS] : [])],
    supersededBy: row.superseded_by,
    source: row.source,
    inputs: row.inputs,
    rollbackOf: row.rollback_of,
    live: row.id === project.live_id && servesApp(row),
    restorable: row.status === 'succeeded' && row.release_id !== null,
    // A client that hung up before its request was recorded has left no address.
    startedBy: row.started_by === null ? null : { address: 'unknown', ...JSON.parse(row.started_by) },
    createdAt: new Date(row.created_at).toISOString(),
    buildingAt: isoTime(row.building_at),
    releasingAt: isoTime(row.releasing_at),
    finishedAt: isoTime(row.finished_at),
  };
}

/** A deployment with the project and account that it belongs to. */
export async function locateDeployment({ db }: Queries, id: string, urlOf: UrlOf) {
  const row = await db
    .selectFrom('deployments')
    .innerJoin('projects', 'projects.id', 'deployments.project_id')
    .selectAll('deployments')
    .select(['projects.name', 'projects.live_id', 'projects.parent_id', 'projects.account_id'])
    .where('deployments.id', '=', id)
    .executeTakeFirst();
  if (!row) throw noSuchDeployment(id);
  return { deployment: toDeployment(row, row, urlOf), projectId: row.project_id, accountId: row.account_id };
}

export async function readDeployment(queries: Queries, id: string, urlOf: UrlOf): Promise<Deployment> {
  return (await locateDeployment(queries, id, urlOf)).deployment;
}

export const noSuchDeployment = (id: string) =>
  new ShiponceError('not_found', `There is no deployment "${id}". The project's history lists those that are kept.`);

/** A page of a project's history, newest first. */
export async function listDeployments(
  { database, urlOf }: Projects,
  project: ProjectRow,
  { limit, before }: { limit: number; before?: number },
) {
  const rows = await database.db
    .selectFrom('deployments')
    .selectAll()
    .where('project_id', '=', project.id)
    .where('number', '<', before ?? 2 ** 31 - 1)
    .orderBy('number', 'desc')
    .limit(limit + 1)
    .execute();
  const deployments = rows.slice(0, limit).map((row) => toDeployment(row, project, urlOf));
  return { deployments, nextCursor: rows.length > limit ? String(deployments.at(-1)?.number) : null };
}
