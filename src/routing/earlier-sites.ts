import type { Queries } from '../database/database.js';
import { readReleases } from '../releases/release.js';
import { localTime } from './local-time.js';
import type { Route } from './route.js';

const EARLIER_RELEASES = 10;

/** Gives each site those that it replaced within the grace period, whose hashed assets open pages may still ask for. */
export async function addEarlierSites(queries: Queries, routes: Route[], graceMs: number): Promise<void> {
  const withSites = routes.filter(({ targets }) => targets.some(({ type }) => type === 'site'));
  if (withSites.length === 0) return;
  const walks = new Map(withSites.map((route) => [route.projectId, { route, replacedAt: 0, seen: new Set() }]));
  const history = await queries.db
    .selectFrom('projects as p')
    .innerJoin('deployments as live', 'live.id', 'p.live_id')
    .innerJoin('deployments as d', 'd.project_id', 'p.id')
    .select(['d.project_id', 'd.release_id', 'd.promoted_at', queries.now.as('now')])
    .where('p.id', 'in', [...walks.keys()])
    .where('live.promoted_at', '>', queries.fromNow(-graceMs))
    .where('d.promoted_at', 'is not', null)
    .orderBy('d.number', 'desc')
    .execute();

  const replaced: { route: Route; releaseId: string; until: number }[] = [];
  for (const { project_id, release_id, promoted_at, now } of history) {
    const walk = walks.get(project_id);
    if (!walk) continue;
    const until = walk.replacedAt + graceMs;
    // What was online before an unpublish stays offline.
    if (release_id === null || walk.seen.size > EARLIER_RELEASES) walks.delete(project_id);
    else if (!walk.seen.has(release_id) && until > now)
      replaced.push({ route: walk.route, releaseId: release_id, until: localTime(until, now) });
    walk.seen.add(release_id);
    walk.replacedAt = promoted_at ?? 0;
  }

  const releases = await readReleases(
    queries,
    replaced.map(({ releaseId }) => releaseId),
  );
  for (const { route, releaseId, until } of replaced) {
    for (const target of route.targets) {
      const site = releases.get(releaseId)?.services.find(({ path }) => path === target.path)?.site;
      if (target.type === 'site' && site && site.files !== target.site.files) target.earlier.push({ site, until });
    }
  }
}
