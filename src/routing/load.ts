import type { Config } from '../config/config.js';
import { appHost } from '../config/public-url.js';
import type { Release } from '../contract/release.js';
import type { Queries } from '../database/database.js';
import type { Route, RouteChange, SiteTarget } from './route.js';

type Settings = Pick<Config, 'domain' | 'assetGraceSeconds'>;

const PAGE = 500;
const EARLIER_RELEASES = 10;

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
  const rows = await queries.db
    .selectFrom('projects as p')
    .innerJoin('accounts as a', 'a.id', 'p.account_id')
    .innerJoin('deployments as d', 'd.id', 'p.live_id')
    .leftJoin('instances as i', 'i.deployment_id', 'd.id')
    .select(['p.id', 'p.account_id', 'p.slug', 'p.expires_at', 'p.sleep_after_seconds', queries.now.as('now')])
    .select(['d.id as deployment_id', 'd.release_id as release', 'i.name', 'i.state', 'i.addresses', 'i.failures'])
    .where('p.id', 'in', ids)
    .where('p.deleted_at', 'is', null)
    .where('a.suspended_at', 'is', null)
    .execute();

  const routes = new Map<string, Route>();
  for (const row of rows) {
    if (row.release === null) continue;
    const release = JSON.parse(row.release) as Release;
    const mounted = { service: 'web', path: '/', stripPath: false };
    routes.set(row.id, {
      projectId: row.id,
      accountId: row.account_id,
      deploymentId: row.deployment_id,
      hosts: row.slug === null ? [] : [appHost(settings, row.slug)],
      expiresAt: row.expires_at === null ? null : localTime(row.expires_at, row.now),
      sleepAfterSeconds: row.sleep_after_seconds,
      targets: [
        release.type === 'static'
          ? { ...mounted, type: 'site', site: release, earlier: [] }
          : {
              ...mounted,
              type: 'server',
              instance: row.name,
              state: row.state ?? 'starting',
              addresses: JSON.parse(row.addresses ?? '[]') as string[],
              failures: row.failures ?? 0,
            },
      ],
    });
  }

  const domains = await queries.db
    .selectFrom('domains')
    .select(['name', 'project_id'])
    .where('project_id', 'in', ids)
    .where('verified_at', 'is not', null)
    .execute();
  for (const domain of domains) routes.get(domain.project_id)?.hosts.push(domain.name);

  const sites = new Map<string, SiteTarget>();
  for (const [id, { targets }] of routes) if (targets[0]?.type === 'site') sites.set(id, targets[0]);
  if (sites.size > 0) await addEarlierReleases(queries, sites, settings.assetGraceSeconds * 1000);
  return routes;
}

async function addEarlierReleases(queries: Queries, sites: Map<string, SiteTarget>, graceMs: number): Promise<void> {
  const walks = new Map([...sites].map(([id, site]) => [id, { site, replacedAt: 0 }]));
  const history = await queries.db
    .selectFrom('projects as p')
    .innerJoin('deployments as live', 'live.id', 'p.live_id')
    .innerJoin('deployments as d', 'd.project_id', 'p.id')
    .select(['d.id', 'd.project_id', 'd.release_id as release', 'd.promoted_at', queries.now.as('now')])
    .where('p.id', 'in', [...walks.keys()])
    .where('live.promoted_at', '>', queries.fromNow(-graceMs))
    .where('d.promoted_at', 'is not', null)
    .orderBy('d.number', 'desc')
    .execute();

  for (const row of history) {
    const walk = walks.get(row.project_id);
    if (!walk) continue;
    const { site, replacedAt } = walk;
    const release = row.release === null ? undefined : (JSON.parse(row.release) as Release);
    // What was online before an unpublish stays offline.
    if (!release || site.earlier.length === EARLIER_RELEASES) walks.delete(row.project_id);
    else if (release.type === 'static' && release.files !== site.site.files && replacedAt + graceMs > row.now) {
      site.earlier.push({ site: release, until: localTime(replacedAt + graceMs, row.now) });
    }
    walk.replacedAt = row.promoted_at ?? 0;
  }
}

const localTime = (time: number, databaseNow: number) => Date.now() + time - databaseNow;
