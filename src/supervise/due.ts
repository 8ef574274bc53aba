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

const typeOf = (instance: 'i' | 'o') => sql`(
  select s.type from deployments d join services s on s.release_id = d.release_id
  where d.id = ${sql.ref(`${instance}.deployment_id`)} and s.name = ${sql.ref(`${instance}.service`)})`;

/** Not while it is being replaced, or is over the limit on disk use. */
const hasUsableData = sql<boolean>`not exists (select 1 from restores r where r.project_id = p.id)
  and not exists (select 1 from project_data x where x.project_id = p.id and x.full_since is not null)`;

/** Live services that should run and have nobody starting them. Those that visitors wait for come first. */
export function dueToStart(hosting: Hosting): Promise<InstanceRow[]> {
  const { database, owner } = hosting;
  // Private services come first, as many apps exit if their database is not there when they start.
  const needsNoOther = sql`not exists (
    select 1 from instances o where o.deployment_id = i.deployment_id and o.state <> 'ready' and o.failures = 0
    and ${typeOf('o')} = 'private' and ${typeOf('i')} <> 'private')`;
  return liveInstances(hosting)
    .where('a.suspended_at', 'is', null)
    .where(hasUsableData)
    .where(sql<boolean>`case i.state
      when 'down' then i.due_at <= ${database.now} and ${needsNoOther}
      when 'starting' then i.due_at <= ${database.now} or i.keeper = ${owner}
      when 'asleep' then p.sleep_after_seconds is null
      when 'paused' then ${needsNoOther}
        and not exists (select 1 from instances o where o.project_id = p.id and o.deployment_id <> p.live_id)
      else false end`)
    .orderBy(sql`coalesce(i.last_request_at, 0)`, 'desc')
    .limit(100)
    .execute();
}

/** Web services that have been idle for long enough, and all that runs for a suspended account. */
export function dueToStop(hosting: Hosting) {
  const idleSince = sql`${hosting.database.now} - p.sleep_after_seconds * 1000`;
  return liveInstances(hosting)
    .select('a.suspended_at')
    .where('i.state', '=', 'ready')
    .where(
      sql<boolean>`(a.suspended_at is not null
        or (i.ready_at < ${idleSince} and coalesce(i.last_request_at, 0) < ${idleSince} and ${typeOf('i')} = 'web'))`,
    )
    .limit(100)
    .execute();
}

/** Instances that lack files which their folder has come to keep. A deployment that is under way goes first. */
export function dueToRenew(hosting: Hosting): Promise<InstanceRow[]> {
  return liveInstances(hosting)
    .where('i.state', '=', 'ready')
    .where(sql<boolean>`i.name in (select name from writers where outdated = 1)`)
    .where(
      sql<boolean>`not exists (select 1 from instances o where o.project_id = p.id and o.deployment_id <> p.live_id)`,
    )
    .limit(100)
    .execute();
}

/** Instances that a gateway could get no answer from. A backup pauses apps, so none is judged while one is made. */
export function dueToExamine(hosting: Hosting): Promise<InstanceRow[]> {
  const { db, now } = hosting.database;
  return liveInstances(hosting)
    .where('i.state', '=', 'ready')
    .where('i.suspected_at', 'is not', null)
    .where((eb) => eb.not(eb.exists(db.selectFrom('collection_pauses').select('id').where('expires_at', '>', now))))
    .limit(100)
    .execute();
}
