import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type pg from 'pg';
import { type Login, literal, quoted, tolerating, using } from './cluster.js';
import type { OpenCluster } from './keeper.js';

// What the cluster's admin does. It makes and drops roles and databases, and never reads or writes an app's data.

/** The two roles of a project. Both are named for its database. */
export interface Roles {
  /** Owns everything in the database. */
  app: Login;
  /** Shiponce's own way in, with the app's rights, so that an app which has used up its connections can still be dumped. */
  tool: Login;
}

export const asAdmin = <T>(cluster: OpenCluster, work: (admin: pg.Client) => Promise<T>) =>
  using(cluster, cluster.admin, work);

export async function exists(admin: pg.Client, database: string): Promise<boolean> {
  return (
    (await admin.query('select 1 from pg_database where datname = $1 and datallowconn', [database])).rows.length > 0
  );
}

/** Makes the roles, or puts their passwords and limits right. */
export async function setUpRoles(cluster: OpenCluster, admin: pg.Client, { app, tool }: Roles, connections: number) {
  const [owner, helper] = [app.user, tool.user].map(quoted);
  await admin.query('begin');
  await admin.query('select pg_advisory_xact_lock(hashtext($1))', [app.user]);
  const known = (await admin.query('select 1 from pg_roles where rolname = $1', [app.user])).rows.length > 0;
  const making = [
    `create role ${owner} login`,
    `create role ${helper} login in role ${owner} ${cluster.bypassesPolicies ? 'bypassrls' : ''}`,
    ...(cluster.isSuperuser ? [] : [`grant ${owner}, ${helper} to current_user`]),
  ];
  await admin.query(
    [
      ...(known ? [] : making),
      `alter role ${owner} connection limit ${connections} password ${literal(verifierOf(app.password))}`,
      `alter role ${helper} connection limit 20 password ${literal(verifierOf(tool.password))}`,
      'commit',
    ].join(';'),
  );
}

/** RFC 5803's form of a password, so that the password itself is in no statement that the cluster may log. */
function verifierOf(password: string): string {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, 4096, 32, 'sha256');
  const keyed = (name: string) => createHmac('sha256', salted).update(name).digest();
  const stored = createHash('sha256').update(keyed('Client Key')).digest('base64');
  return `SCRAM-SHA-256$4096:${salt.toString('base64')}$${stored}:${keyed('Server Key').toString('base64')}`;
}

/** Safe to repeat. Nobody can connect until it is closed to all but its owner. */
export async function createDatabase(admin: pg.Client, name: string, owner: string): Promise<void> {
  const database = quoted(name);
  await admin
    .query(
      `create database ${database} owner ${quoted(owner)} template template0 encoding 'UTF8' allow_connections false`,
    )
    .catch(tolerating('42P04', '23505'));
  await admin.query(
    `revoke all on database ${database} from public; alter database ${database} allow_connections true`,
  );
}

export async function dropDatabase(admin: pg.Client, name: string): Promise<void> {
  await admin.query(`drop database if exists ${quoted(name)} with (force)`);
}

/** The databases whose names begin so. */
export async function databasesLike(admin: pg.Client, prefix: string): Promise<string[]> {
  const { rows } = await admin.query('select datname from pg_database where starts_with(datname, $1)', [prefix]);
  return rows.map(({ datname }) => datname);
}

/** Ends the sessions of a database, and tells whether it had any. */
export async function disconnect(admin: pg.Client, database: string): Promise<boolean> {
  const sessions = `select pg_terminate_backend(pid) from pg_stat_activity where datname = $1 and backend_type = 'client backend'`;
  return (await admin.query(sessions, [database])).rows.length > 0;
}

/** Gives `staged` the name of `live`, in one transaction. The earlier database is left as `replaced`. */
export function swap(cluster: OpenCluster, names: { live: string; staged: string; replaced: string }): Promise<void> {
  const { live, staged, replaced } = names;
  const rename = (from: string, to: string) => `alter database ${quoted(from)} rename to ${quoted(to)};`;
  return asAdmin(cluster, async (admin) => {
    const aside = (await databasesLike(admin, live)).includes(live) ? rename(live, replaced) : '';
    await asAdmin(cluster, async (other) => {
      // A rename keeps new sessions out while it waits for the present ones to go.
      const renaming = admin.query(aside + rename(staged, live)).then(() => true);
      renaming.catch(() => {});
      while (!(await Promise.race([renaming, delay(20, false)])))
        for (const name of [live, staged]) await disconnect(other, name);
    });
  });
}

/** Creates pgvector, which only an admin may on most clusters. False if the cluster does not have it. */
export function installVector(cluster: OpenCluster, database: string, schema = 'public'): Promise<boolean> {
  return using(cluster, { ...cluster.admin, database }, async (admin) => {
    await admin.query('set search_path = pg_catalog');
    if ((await admin.query(`select 1 from pg_available_extensions where name = 'vector'`)).rows.length === 0)
      return false;
    await admin.query(`create extension if not exists vector with schema ${quoted(schema)}`);
    return true;
  });
}
