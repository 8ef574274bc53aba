import { sql } from 'kysely';
import type { InstanceRow } from '../database/tables/routing.js';
import type { Hosting } from './hosting.js';

const liveInstances = ({ database, runtime }: Hosting) =>
  database.db
    .selectFrom('instances as i')
    .innerJoin('projects as p', (join) =>
      join.onRef('p.id', '=', 'i.project_id').onRef('p.live_id', '=', 'i.deployment_id'),
    )
    .innerJoin('accounts as a', 'a.id', 'p.account_id')
    .where('i.scope', '=', runtime.scope)
    .selectAll('i');

/** Live releases that should run and have nobody starting them. Those that visitors wait for come first. */
export function dueToStart(hosting: Hosting): Promise<InstanceRow[]> {
  const { database, owner } = hosting;
  return liveInstances(hosting)
    .where('a.suspended_at', 'is', null)
    .where(sql<boolean>`case i.state
      when 'down' then i.due_at <= ${database.now}
      when 'starting' then i.due_at <= ${database.now} or i.keeper = ${owner}
      when 'asleep' then p.sleep_after_seconds is null
      when 'paused' then not exists (select 1 from instances o where o.project_id = p.id and o.state = 'starting')
      else false end`)
    .orderBy(sql`coalesce(i.last_request_at, 0)`, 'desc')
    .limit(100)
    .execute();
}

/** Running instances that have been idle for long enough, or whose account is suspended. */
export function dueToStop(hosting: Hosting) {
  const idleSince = sql`${hosting.database.now} - p.sleep_after_seconds * 1000`;
  return liveInstances(hosting)
    .select('a.suspended_at')
    .where('i.state', '=', 'ready')
    .where(
      sql<boolean>`(a.suspended_at is not null or (i.ready_at < ${idleSince} and coalesce(i.last_request_at, 0) < ${idleSince}))`,
    )
    .limit(100)
    .execute();
}
