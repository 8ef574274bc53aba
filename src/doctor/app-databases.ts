import { runtimeOf } from '../backup/existing.js';
import type { Config } from '../config/config.js';
import { clusterAt, connect } from '../data/postgres/cluster.js';
import { findProgram, INSTALL_ADVICE } from '../runtimes/postgres-programs.js';
import { type Finding, fail, ok, skip, warn } from './finding.js';

/** It starts nothing and pulls nothing. */
export async function checkAppDatabases(config: Config, installationId = 'none'): Promise<Finding> {
  if (config.roles.every((role) => role === 'gateway')) return skip('A gateway runs no apps.');
  const runtime = await runtimeOf(config, installationId).catch(() => undefined);
  if (!runtime) return skip('It needs the runtime.');
  if (config.appDatabaseUrl) return checkOperators(config.appDatabaseUrl, runtime.name === 'process');
  if (runtime.name !== 'process') {
    const { appHost } = await runtime.postgres.place();
    return ok(`A container of ${config.postgresImage} at ${appHost}, started when an app first needs it.`);
  }
  const folder = await findProgram('initdb', (version) => version >= 13);
  if (folder) return ok(`The PostgreSQL in ${folder}, started when an app first needs it.`);
  return warn(`Apps that need a database cannot be published. ${INSTALL_ADVICE}, or set SHIPONCE_APP_DATABASE_URL.`);
}

async function checkOperators(url: string, needsOwnPrograms: boolean): Promise<Finding> {
  const cluster = clusterAt(url);
  const admin = await connect({ ...cluster, appHost: cluster.host }, cluster.admin);
  const facts = `select current_setting('server_version_num')::int / 10000 as version,
      rolsuper or (rolcreatedb and rolcreaterole) as suffices,
      array(select datname::text from pg_database where datallowconn and has_database_privilege('public', oid, 'connect')) as open
    from pg_roles where rolname = current_user`;
  const [{ version, suffices, open }] = (await admin.query(facts).finally(() => admin.end())).rows;
  if (version < 13) return fail(`The cluster runs PostgreSQL ${version}. Use version 13 or later.`);
  if (!suffices)
    return fail(`The user cannot make databases and roles. Run: ALTER ROLE ${cluster.admin.user} CREATEDB CREATEROLE`);
  if (needsOwnPrograms && !(await findProgram('pg_dump', (each) => each >= version)))
    return fail(`Snapshots and rehearsals need pg_dump ${version} or later. Install PostgreSQL's client programs.`);
  if (open.length > 0)
    return warn(
      `Every app may connect to ${open.slice(0, 10).join(', ')}. For each, run: REVOKE CONNECT ON DATABASE name FROM PUBLIC`,
    );
  return ok(`PostgreSQL ${version} at ${cluster.host}:${cluster.port}.`);
}
