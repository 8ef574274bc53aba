import { sql } from 'kysely';
import type { Config } from '../config/config.js';
import type { Queries } from '../database/database.js';
import { wildcardOver } from './supplied.js';

const FORGET_AFTER_MS = 30 * 86_400_000;

/** Served hosts that have no certificate or are due for another, those that have failed least first. */
export async function dueHosts({ db, now }: Queries, config: Config, limit: number): Promise<string[]> {
  const { apiDomain, domain, tlsCert } = config;
  const projects = db
    .selectFrom('projects')
    .innerJoin('accounts', 'accounts.id', 'projects.account_id')
    .where('deleted_at', 'is', null)
    .where('suspended_at', 'is', null);

  let served = projects
    .innerJoin('domains', 'domains.project_id', 'projects.id')
    .where('verified_at', 'is not', null)
    .select('domains.name as host');
  if (!tlsCert) {
    const slugs = projects.where('live_id', 'is not', null).where('slug', 'is not', null);
    served = served.unionAll(slugs.select(sql<string>`slug || ${`.${domain}`}`.as('host')));
  }
  if (apiDomain && !(tlsCert && wildcardOver(apiDomain) === `*.${domain}`)) {
    served = served.unionAll(db.selectNoFrom(sql<string>`cast(${apiDomain} as text)`.as('host')));
  }

  const rows = await db
    .selectFrom(served.as('served'))
    .leftJoin('certificates', 'certificates.host', 'served.host')
    .select('served.host')
    .where((eb) => eb.or([eb('due_at', 'is', null), eb('due_at', '<=', now)]))
    .orderBy((eb) => eb.fn.coalesce('failures', eb.lit(0)))
    .limit(limit)
    .execute();
  return rows.map((row) => row.host);
}

/** A row that has long been due belongs to a host that is no longer served. */
export async function forgetUnused({ db, now, fromNow }: Queries): Promise<void> {
  await db
    .deleteFrom('certificates')
    .where('due_at', '<', fromNow(-FORGET_AFTER_MS))
    .where((eb) => eb.or([eb('expires_at', 'is', null), eb('expires_at', '<', now)]))
    .execute();
}
