import { sql } from 'kysely';
import type { Config } from '../config/config.js';
import type { Queries } from '../database/database.js';
import { ADMIN_ACCOUNT } from '../database/tables/accounts.js';
import { wildcardOver } from './supplied.js';

const FORGET_AFTER_MS = 30 * 86_400_000;

export interface DueHost {
  host: string;
  /** The API's own host counts as a domain of the admin's. */
  accountId: string;
  kind: 'slug' | 'domain';
  /** Of the certificate that it has. */
  expiresAt: number | null;
}

const kindOf = (kind: DueHost['kind']) => sql.lit(kind).as('kind');

/** Served hosts that have no certificate or are due for another, those that have failed least first. */
export async function dueHosts({ db, now }: Queries, config: Config, limit: number): Promise<DueHost[]> {
  const { apiDomain, domain, tlsCert } = config;
  const projects = db
    .selectFrom('projects')
    .innerJoin('accounts', 'accounts.id', 'projects.account_id')
    .where('deleted_at', 'is', null)
    .where('suspended_at', 'is', null);

  let served = projects
    .innerJoin('domains', 'domains.project_id', 'projects.id')
    .where('verified_at', 'is not', null)
    .select(['domains.name as host', 'account_id', kindOf('domain')]);
  if (!tlsCert) {
    // Authorities list the names that they certify in public logs, and a preview's name is its only secret.
    const slugs = projects
      .where('parent_id', 'is', null)
      .where('live_id', 'is not', null)
      .where('slug', 'is not', null);
    served = served.unionAll(
      slugs.select([sql<string>`slug || ${`.${domain}`}`.as('host'), 'account_id', kindOf('slug')]),
    );
  }
  if (apiDomain && !(tlsCert && wildcardOver(apiDomain) === `*.${domain}`)) {
    const host = sql<string>`cast(${apiDomain} as text)`.as('host');
    served = served.unionAll(
      db.selectNoFrom([host, sql.lit<string>(ADMIN_ACCOUNT).as('account_id'), kindOf('domain')]),
    );
  }

  return db
    .selectFrom(served.as('served'))
    .leftJoin('certificates', 'certificates.host', 'served.host')
    .select(['served.host', 'account_id as accountId', 'kind', 'expires_at as expiresAt'])
    .where((eb) => eb.or([eb('due_at', 'is', null), eb('due_at', '<=', now)]))
    .orderBy((eb) => eb.fn.coalesce('failures', eb.lit(0)))
    .limit(limit)
    .execute();
}

/** A row that has long been due belongs to a host that is no longer served. */
export async function forgetUnused({ db, now, fromNow }: Queries): Promise<void> {
  await db
    .deleteFrom('certificates')
    .where('due_at', '<', fromNow(-FORGET_AFTER_MS))
    .where((eb) => eb.or([eb('expires_at', 'is', null), eb('expires_at', '<', now)]))
    .execute();
}
