import type { Config } from '../config/config.js';
import { appHost } from '../config/public-url.js';
import type { Queries } from '../database/database.js';
import type { InstanceRow } from '../database/tables/routing.js';
import { type Release, type ReleasedService, readReleases } from '../releases/release.js';
import { addEarlierSites } from './earlier-sites.js';
import { localTime } from './local-time.js';
import type { Route, RouteChange, Target } from './route.js';

type Settings = Pick<Config, 'domain' | 'assetGraceSeconds'>;
type Instance = Pick<InstanceRow, 'service' | 'name' | 'state' | 'addresses' | 'failures'>;

const PAGE = 500;

/** The routes that changed after a version, or all of them, a page at a time. Read the version to resume from first. */
export async function* loadChanges(
  queries: Queries,
  settings: Settings,
  since?: number,
): AsyncGenerator<RouteChange[]> {
  const { db } = queries;
  const rows = await (since === undefined
    ? db.selectFrom('projects').select('id').where('live_id', 'is not', null).execute()
    : db.selectFrom('route_changes').select('project_id as id').where('version', '>', since).execute());
  for (let start = 0; start < rows.length; start += PAGE) {
    const ids = rows.slice(start, start + PAGE).map((row) => row.id);
    const routes = await loadRoutes(queries, settings, ids);
    yield ids.map((projectId) => ({ projectId, route: routes.get(projectId) }));
  }
}

async function loadRoutes(queries: Queries, settings: Settings, ids: string[]): Promise<Map<string, Route>> {
  // One statement reads a project with all its instances, and a release never changes, so no route mixes two.
  const rows = await queries.db
    .selectFrom('projects as p')
    .innerJoin('accounts as a', 'a.id', 'p.account_id')
    .innerJoin('deployments as d', 'd.id', 'p.live_id')
    .leftJoin('instances as i', 'i.deployment_id', 'd.id')
    .select(['p.id', 'p.account_id', 'p.slug', 'p.expires_at', 'p.sleep_after_seconds', queries.now.as('now')])
    .select(['d.id as deployment_id', 'd.release_id', 'i.service', 'i.name', 'i.state', 'i.addresses', 'i.failures'])
    .where('p.id', 'in', ids)
    .where('p.deleted_at', 'is', null)
    .where('a.suspended_at', 'is', null)
    .where('d.release_id', 'is not', null)
    .execute();
  const releases = await readReleases(
    queries,
    rows.map((row) => row.release_id),
  );
  const instances = new Map(rows.map((row) => [row.id, [] as Instance[]]));
  for (const row of rows) if (row.service !== null) instances.get(row.id)?.push(row as Instance);

  const routes = new Map<string, Route>();
  for (const row of rows) {
    if (routes.has(row.id)) continue;
    const release = releases.get(row.release_id);
    // Failing keeps the routes as they are until the next read, where leaving it out would take the app offline.
    if (!release) throw new Error(`Deployment ${row.deployment_id} was replaced and pruned while its route was read.`);
    routes.set(row.id, {
      projectId: row.id,
      accountId: row.account_id,
      deploymentId: row.deployment_id,
      hosts: row.slug === null ? [] : [appHost(settings, row.slug)],
      expiresAt: row.expires_at === null ? null : localTime(row.expires_at, row.now),
      sleepAfterSeconds: row.sleep_after_seconds,
      targets: targetsOf(release, instances.get(row.id) ?? []),
    });
  }

  const domains = await queries.db
    .selectFrom('domains')
    .select(['name', 'project_id'])
    .where('project_id', 'in', ids)
    .where('verified_at', 'is not', null)
    .execute();
  for (const domain of domains) routes.get(domain.project_id)?.hosts.push(domain.name);

  await addEarlierSites(queries, [...routes.values()], settings.assetGraceSeconds * 1000);
  return routes;
}

/** A release's web services, longest path first. */
export function targetsOf({ services }: Release, instances: Instance[]): Target[] {
  const instanceOf = ({ name }: ReleasedService) => instances.find(({ service }) => service === name);
  // Visitors wait for a private service that is being replaced or started. One that crashes is the app's to cope with.
  const held = services
    .filter(({ type }) => type === 'private')
    .map(instanceOf)
    .some((each) => each && each.state !== 'ready' && (each.state === 'paused' || each.failures === 0));

  function targetOf(service: ReleasedService, path: string): Target {
    const mounted = { service: service.name, path, stripPath: path === service.path && !!service.stripPath };
    if (service.site) return { ...mounted, type: 'site', site: service.site, earlier: [] };
    const instance = instanceOf(service);
    const state = instance?.state ?? 'starting';
    return {
      ...mounted,
      type: 'server',
      instance: instance?.name ?? null,
      state: held && state === 'ready' ? 'paused' : state,
      addresses: JSON.parse(instance?.addresses ?? '[]') as string[],
      failures: instance?.failures ?? 0,
      rules: service.rules,
    };
  }

  return services
    .filter(({ type }) => type === 'web')
    .flatMap((service) => [service.path ?? '/', ...(service.morePaths ?? [])].map((path) => targetOf(service, path)))
    .sort((a, b) => b.path.length - a.path.length);
}
