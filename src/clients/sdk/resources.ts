import type { Deployment, DeploymentPage } from '../../contract/deployments.js';
import type { EnvAnswer, EnvPatch, Project, ProjectPage, ProjectPatch, SlugAnswer } from '../../contract/projects.js';
import type { Http, RequestOptions } from './http.js';
import { deploymentPath, projectPath, segment } from './paths.js';

export interface Abortable {
  signal?: AbortSignal;
}

export interface PageOptions extends Abortable {
  limit?: number;
  /** `nextCursor` of the page before. */
  cursor?: string;
}

export async function readDeployment(
  http: Http,
  id: string,
  { wait, signal, onRetry }: Pick<RequestOptions, 'signal' | 'onRetry'> & { wait?: number } = {},
) {
  const options = { query: { wait }, waitSeconds: wait, signal, onRetry };
  return (await http.json<{ deployment: Deployment }>('GET', deploymentPath(id), options)).deployment;
}

export const deploymentRequests = (http: Http) => ({
  /** `wait` is the most seconds to wait for a final status. */
  get: (id: string, options?: Abortable & { wait?: number }) => readDeployment(http, id, options),
  /** A project's history, newest first. */
  list: (project: string, { signal, ...query }: PageOptions = {}) =>
    http.json<DeploymentPage>('GET', `${projectPath(project)}/deployments`, { query, signal }),
  /** The build log, or its last `lines`. */
  logs: (id: string, { signal, lines }: Abortable & { lines?: number } = {}) =>
    http.text(`${deploymentPath(id)}/logs`, { query: { lines }, signal }),
  async cancel(id: string, { signal }: Abortable = {}) {
    const options = { json: {}, repeatable: true, signal };
    return (await http.json<{ deployment: Deployment }>('POST', `${deploymentPath(id)}/cancel`, options)).deployment;
  },
});

/** Every deployment of a project, newest first, read a page at a time. */
export async function* history(http: Http, project: string, { signal }: Abortable = {}): AsyncGenerator<Deployment> {
  let cursor: string | undefined;
  do {
    const page = await deploymentRequests(http).list(project, { cursor, signal });
    yield* page.deployments;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
}

export const projectRequests = (http: Http) => ({
  list: ({ signal, ...query }: PageOptions & { search?: string } = {}) =>
    http.json<ProjectPage>('GET', '/v1/projects', { query, signal }),
  get: async (project: string, { signal }: Abortable = {}) =>
    (await http.json<{ project: Project }>('GET', projectPath(project), { signal })).project,
  update: async (project: string, json: ProjectPatch) =>
    (await http.json<{ project: Project }>('PATCH', projectPath(project), { json })).project,
  previews: (project: string, { signal, ...query }: PageOptions = {}) =>
    http.json<ProjectPage>('GET', `${projectPath(project)}/previews`, { query, signal }),
  /** The running app's last output. */
  logs: (project: string, { signal, lines }: Abortable & { lines?: number } = {}) =>
    http.text(`${projectPath(project)}/logs`, { query: { lines }, signal }),
  /** Whether a slug is free, counting `project`'s own as free. */
  checkSlug: (slug: string, { signal, project }: Abortable & { project?: string } = {}) =>
    http.json<SlugAnswer>('GET', `/v1/slugs/${segment(slug)}`, { query: { project }, signal }),
});

export const envRequests = (http: Http) => ({
  list: (project: string, { signal }: Abortable = {}) =>
    http.json<EnvAnswer>('GET', `${projectPath(project)}/env`, { signal }),
  /** null removes a variable. Changes take effect at the next publish. */
  update: (project: string, json: EnvPatch) => http.json<EnvAnswer>('PATCH', `${projectPath(project)}/env`, { json }),
  /** Sets the variables in the text of a `.env` file. */
  import: (project: string, dotenv: string) =>
    http.json<EnvAnswer>('POST', `${projectPath(project)}/env/import`, { json: { dotenv }, repeatable: true }),
});
