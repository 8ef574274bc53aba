import { sql } from 'kysely';
import { previewNameOf } from '../contract/names.js';
import type { Project, ProjectPage } from '../contract/projects.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { conditionOf } from '../releases/condition.js';
import { readReleases } from '../releases/release.js';
import { isoTime, servesApp, toDeployment } from './deployment-views.js';
import { recentIncidents } from './incident-views.js';
import type { Projects } from './projects.js';
import { describeService } from './services.js';
import { settingsOf } from './settings.js';
import { storedData } from './stored-data.js';

/** Projects with their deployments and the state of their apps, in a few queries however many they are. */
export async function describeProjects({ database, urlOf }: Projects, projects: ProjectRow[]): Promise<Project[]> {
  if (projects.length === 0) return [];
  const { db } = database;
  const ids = projects.map((project) => project.id);
  const held = projects
    .flatMap((project) => [project.live_id, project.claim_id, project.next_id])
    .filter((id) => id !== null);
  const latest = db
    .selectFrom('projects as p')
    .innerJoin('deployments as d', (join) =>
      join.onRef('d.project_id', '=', 'p.id').onRef('d.number', '=', 'p.last_number'),
    )
    .selectAll('d')
    .where('p.id', 'in', ids);
  const deployments = await latest
    .unionAll(
      db
        .selectFrom('deployments')
        .selectAll()
        .where('id', 'in', ['', ...held]),
    )
    .execute();
  const instances = await db
    .selectFrom('instances')
    .select(['deployment_id', 'service', 'state', 'failures'])
    .where('project_id', 'in', ids)
    .execute();
  const liveIds = new Set(projects.map((project) => project.live_id));
  const releaseIds = new Map(deployments.filter(({ id }) => liveIds.has(id)).map((row) => [row.id, row.release_id]));
  const releases = await readReleases(database, [...releaseIds.values()]);

  const stored = await storedData(database, ids);
  const incidents = await recentIncidents(database, projects);

  return projects.map((project) => {
    const data = stored.get(project.id) ?? [];
    const own = deployments
      .filter((row) => row.project_id === project.id)
      .map((row) => toDeployment(row, project, urlOf));
    const byId = (id: string | null) => own.find((deployment) => deployment.id === id) ?? null;
    const promoted = byId(project.live_id);
    const live = promoted && servesApp(promoted) ? promoted : null;
    const running = instances.filter((instance) => instance.deployment_id === live?.id);
    const services = releases.get(releaseIds.get(live?.id ?? '') ?? null)?.services ?? [];
    const preview = project.parent_id === null ? undefined : previewNameOf(project.name);
    return {
      name: project.name,
      parent: preview?.parent ?? null,
      label: preview?.label ?? null,
      slug: project.slug,
      url: project.slug && urlOf(project.slug, project.parent_id !== null),
      state: live ? conditionOf(running) : 'offline',
      services: services.map((service) => describeService(service, running)),
      incidents: incidents.filter(({ deploymentId }) => deploymentId === live?.id),
      live,
      running: byId(project.claim_id),
      next: byId(project.next_id),
      latest: own.toSorted((a, b) => b.number - a.number)[0] ?? null,
      hasVolume: data.some((each) => each.kind === 'files' && each.project === project.name),
      data,
      ...settingsOf(project),
      expiresAt: isoTime(project.expires_at),
      createdAt: new Date(project.created_at).toISOString(),
    };
  });
}

export interface ProjectFilter {
  accountId: string;
  only?: string | null;
  /** Lists this project's previews instead of projects. */
  previewsOf?: string;
  search?: string;
  limit: number;
  cursor?: string;
}

/** A page of an account's projects, by name. */
export async function listProjects(
  context: Projects,
  { accountId, only, previewsOf, search, limit, cursor }: ProjectFilter,
): Promise<ProjectPage> {
  let query = context.database.db
    .selectFrom('projects')
    .selectAll()
    .where('account_id', '=', accountId)
    .where('deleted_at', 'is', null);
  query = previewsOf
    ? query.where('parent_id', '=', (eb) =>
        eb
          .selectFrom('projects as parent')
          .select('parent.id')
          .where('parent.account_id', '=', accountId)
          .where('parent.name', '=', previewsOf),
      )
    : query.where('parent_id', 'is', null);
  if (only) query = query.where('name', '=', only);
  if (cursor) query = query.where('name', '>', cursor);
  if (search) {
    const pattern = `%${search.replace(/[!%_]/g, '!$&')}%`;
    query = query.where(
      sql<boolean>`(lower(name) like lower(${pattern}) escape '!' or slug like lower(${pattern}) escape '!')`,
    );
  }
  const rows = await query
    .orderBy('name')
    .limit(limit + 1)
    .execute();
  const projects = await describeProjects(context, rows.slice(0, limit));
  return { projects, nextCursor: rows.length > limit ? (projects.at(-1)?.name ?? null) : null };
}
