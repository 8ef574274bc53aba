import type { ErrorsAnswer, FailedRequest, Incident, IncidentReport } from '../contract/incidents.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import type { IncidentRow } from '../database/tables/watch.js';

/** How long an incident stays in a project's status after it last happened. */
const IN_STATUS_MS = 60 * 60 * 1000;
const SHOWN_REQUESTS = 20;

const HAPPENED: Record<Incident['kind'], string> = {
  server_errors: 'answers with errors',
  crash: 'crashed',
  crash_loop: 'keeps crashing',
  out_of_memory: 'ran out of memory',
  disk_full: 'is stopped, as the app is over its limit on disk use',
};

export const whatHappened = ({ kind }: Pick<Incident, 'kind'>) => HAPPENED[kind];

const toIncident = (row: Omit<IncidentRow, 'requests' | 'output' | 'announced_at' | 'project_id'>): Incident => ({
  id: row.id,
  service: row.service,
  deploymentId: row.deployment_id,
  kind: row.kind,
  message: `Service "${row.service}" ${whatHappened(row)} (${row.detail}).`,
  startedAt: new Date(row.started_at).toISOString(),
  lastAt: new Date(row.last_at).toISOString(),
});

export const toReport = (row: IncidentRow): IncidentReport => ({
  ...toIncident(row),
  requests: JSON.parse(row.requests),
  output: row.output,
});

/** The recent incidents of these projects' live deployments, newest first. */
export async function recentIncidents({ db, fromNow }: Queries, projects: ProjectRow[]): Promise<Incident[]> {
  const rows = await db
    .selectFrom('incidents')
    .select(['id', 'service', 'deployment_id', 'kind', 'detail', 'started_at', 'last_at'])
    .where(
      'project_id',
      'in',
      projects.map(({ id }) => id),
    )
    .where(
      'deployment_id',
      'in',
      projects.map(({ live_id }) => live_id ?? ''),
    )
    .where('last_at', '>', fromNow(-IN_STATUS_MS))
    .orderBy('last_at', 'desc')
    .execute();
  return rows.map(toIncident);
}

/** A deployment's failed requests since some time, newest first, with equal ones added up. */
export async function failedRequests({ db }: Queries, projectId: string, deploymentId: string | null, since = 0) {
  const rows = await db
    .selectFrom('failed_requests')
    .select(['service', 'method', 'path', 'status'])
    .select(({ fn }) => [fn.sum<number>('count').as('count'), fn.max('failed_at').as('last_at')])
    .where('project_id', '=', projectId)
    .where('deployment_id', '=', deploymentId)
    .where('failed_at', '>=', since)
    .groupBy(['service', 'method', 'path', 'status'])
    .orderBy('last_at', 'desc')
    .limit(SHOWN_REQUESTS)
    .execute();
  return rows.map(({ last_at, ...row }): FailedRequest => ({ ...row, lastAt: new Date(last_at).toISOString() }));
}

export async function describeErrors(queries: Queries, project: ProjectRow): Promise<ErrorsAnswer> {
  const rows = await queries.db
    .selectFrom('incidents')
    .selectAll()
    .where('project_id', '=', project.id)
    .orderBy('started_at', 'desc')
    .execute();
  return { incidents: rows.map(toReport), requests: await failedRequests(queries, project.id, project.live_id) };
}
