import { randomBytes } from 'node:crypto';
import { pipeline, type Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import type pg from 'pg';
import type { Logger } from 'pino';
import { ShiponceError } from '../../errors/error.js';
import { DATABASE_PASSWORD_PREFIX } from '../../logs/filter.js';
import type { Env } from '../../projects/env.js';
import { CERTIFICATE_VARIABLE } from '../../runtimes/postgres-host.js';
import {
  asAdmin,
  createDatabase,
  databasesLike,
  disconnect,
  dropDatabase,
  exists,
  installVector,
  type Roles,
  setUpRoles,
  swap,
} from './catalog.js';
import { quoted, tolerating, urlOf, using, variablesOf } from './cluster.js';
import { ClusterKeeper, type KeeperDeps, type OpenCluster } from './keeper.js';
import { loadDump } from './load.js';

/** A copy that is older than this belongs to work that died. */
const COPY_LIFE_MS = 12 * 3600_000;
const NEVER = new AbortController().signal;

/** A database beside a project's live one, with the same owner. */
export interface Staged {
  /** Names it for `staged`. */
  readonly id: string;
  /** Makes it the live one, in one step that closes the app's connections. The URL stays the same. */
  commit(): Promise<void>;
  /** Fine after `commit`. */
  discard(): Promise<void>;
}

interface LoadOptions {
  signal?: AbortSignal;
  log?(text: string): void;
  mostBytes?: number;
  /** A user's dump, which waits to be imported. A project has one at a time. */
  isUpload?: boolean;
}

export const createAppDatabases = (deps: KeeperDeps & { logger: Logger; installationId?: string }) =>
  new AppDatabases(deps);

/** The PostgreSQL databases of projects. The cluster is started by the first call that needs it. */
export class AppDatabases {
  readonly #keeper: ClusterKeeper;

  constructor(private readonly deps: KeeperDeps & { logger: Logger }) {
    this.#keeper = new ClusterKeeper(deps);
  }

  async has(projectId: string): Promise<boolean> {
    return (await this.#row(projectId))?.made === 1;
  }

  /** Starts the cluster if need be. */
  cluster(): Promise<OpenCluster> {
    return this.#keeper.open();
  }

  /** Starts the cluster if need be, and lets apps through to it. */
  async openToApps(): Promise<OpenCluster> {
    const cluster = await this.cluster();
    const { appHost: host, port, certificate } = cluster;
    await this.deps.runtime.postgres.admit({ host, port }, { own: certificate !== undefined });
    return cluster;
  }

  /** Gives the project a database unless it has one, and tells whether it is new. */
  async ensure(projectId: string): Promise<boolean> {
    const { made } = await this.#withRoles(projectId, async (admin, { name, made }) => {
      if (!made) await createDatabase(admin, name, name);
      else if (!(await exists(admin, name))) throw missing();
    });
    if (!made) await this.#markMade(projectId);
    return !made;
  }

  /** `DATABASE_URL` and the `PG` variables of the live database or of a copy. Empty if the project has none. */
  async envOf(projectId: string, copy?: Pick<Staged, 'id'>): Promise<Env> {
    const row = await this.#row(projectId);
    if (!row) return {};
    const { appHost: host, port, parameters, certificate } = await this.openToApps();
    const login = { ...this.#rolesOf(row.name).app, database: nameOf(row.name, copy) };
    const { sslmode } = parameters;
    return {
      DATABASE_URL: urlOf({ host, port }, login, sslmode ? { sslmode } : {}),
      ...variablesOf({ host, port }, login),
      ...(sslmode && { PGSSLMODE: sslmode }),
      ...(certificate && { [CERTIFICATE_VARIABLE]: certificate }),
    };
  }

  /** A connection with the app's rights. It reads past row security, where the cluster allows that, until it sets the app's role. */
  async session<T>(
    projectId: string,
    work: (client: pg.Client, owner: string) => Promise<T>,
    { copy, signal }: { copy?: Pick<Staged, 'id'>; signal?: AbortSignal } = {},
  ): Promise<T> {
    const row = await this.#row(projectId);
    if (!row || !(row.made || copy)) throw noDatabase();
    const cluster = await this.cluster();
    const database = nameOf(row.name, copy);
    let pid: number | undefined;
    try {
      const login = { ...this.#rolesOf(row.name).tool, database };
      return await using(
        cluster,
        login,
        async (client) => {
          pid = (await client.query('select pg_catalog.pg_backend_pid() as pid')).rows[0].pid;
          return work(client, row.name);
        },
        signal,
      );
    } catch (error) {
      await asAdmin(cluster, async (admin) => {
        // A statement would go on after its connection has closed.
        await admin.query('select pg_terminate_backend(pid) from pg_stat_activity where pid = $1 and datname = $2', [
          pid,
          database,
        ]);
        if (!copy && !(await exists(admin, database))) throw missing();
      });
      throw error;
    }
  }

  /** Gzipped SQL of one moment, with no owners or rights. It holds up no query but one that changes a table's definition. */
  async dump(projectId: string, signal = NEVER): Promise<Readable | undefined> {
    const sql = await this.sql(projectId, signal);
    return sql && pipeline(sql, createGzip({ level: 1 }), () => {});
  }

  /** The same as plain SQL. `options` are pg_dump's. */
  async sql(projectId: string, signal = NEVER, options: string[] = []): Promise<AsyncIterable<Buffer> | undefined> {
    const row = await this.#row(projectId);
    if (!row?.made) return undefined;
    const cluster = await this.cluster();
    if (!(await asAdmin(cluster, (admin) => exists(admin, row.name)))) throw missing();
    const { sslmode, sslrootcert } = cluster.parameters;
    return this.deps.runtime.postgres.run({
      argv: ['pg_dump', '--no-owner', '--no-privileges', '--no-password', '--encoding=UTF8', ...options],
      version: cluster.version,
      env: {
        ...variablesOf(cluster, this.#rolesOf(row.name).tool),
        PGSSLMODE: sslmode ?? (cluster.host === '127.0.0.1' ? 'disable' : 'prefer'),
        ...(sslmode?.startsWith('verify') && { PGSSLROOTCERT: sslrootcert ?? 'system' }),
      },
      signal,
    });
  }

  /** Loads a dump into a new database beside the live one. With no dump, that is empty. */
  async stage(projectId: string, dump: AsyncIterable<Buffer> | undefined, options: LoadOptions = {}): Promise<Staged> {
    const { signal = NEVER, mostBytes, isUpload } = options;
    const { cluster, roles } = await this.#withRoles(projectId);
    const { user } = roles.app;
    const copy = this.#staged(projectId, user, newCopyId(isUpload));
    const database = nameOf(user, copy);
    try {
      await asAdmin(cluster, async (admin) => {
        const earlier = isUpload ? await databasesLike(admin, user) : [];
        for (const name of earlier.filter((each) => /_f[\da-f]{12}$/.test(each))) await dropDatabase(admin, name);
        await createDatabase(admin, database, user);
      });
      if (!dump) return copy;
      const unpack = (input: Readable, format: string) =>
        this.deps.runtime.postgres.run({
          argv: ['pg_restore', `--format=${format}`, '--no-owner', '--no-privileges', '--no-tablespaces', '--file=-'],
          version: cluster.version,
          input,
          signal,
        });
      const loading = {
        unpack,
        mostBytes,
        installVector: (schema?: string) => installVector(cluster, database, schema),
      };
      await this.session(
        projectId,
        async (client) => {
          await client.query(`set role ${quoted(user)}`);
          await loadDump({ ...loading, client }, dump);
        },
        { copy, signal },
      );
      return copy;
    } catch (error) {
      await copy.discard().catch(() => {});
      throw error;
    }
  }

  /** What `stage` gave, in any process. Undefined once it is committed or discarded. */
  async staged(projectId: string, id: string): Promise<Staged | undefined> {
    const row = await this.#row(projectId);
    const found = row && (await asAdmin(await this.cluster(), (admin) => exists(admin, nameOf(row.name, { id }))));
    return row && found ? this.#staged(projectId, row.name, id) : undefined;
  }

  /** Replaces the project's database with a dump, all or nothing. */
  async load(projectId: string, dump: AsyncIterable<Buffer> | undefined, options?: LoadOptions): Promise<void> {
    const staged = await this.stage(projectId, dump, options);
    await staged.commit().finally(staged.discard);
  }

  /** False if the first project has no database. */
  async copy(fromProjectId: string, toProjectId: string, options: LoadOptions = {}): Promise<boolean> {
    const sql = await this.sql(fromProjectId, options.signal);
    if (sql) await this.load(toProjectId, sql, options);
    return sql !== undefined;
  }

  /** In bytes. */
  async sizeOf(projectId: string): Promise<number | undefined> {
    const row = await this.#row(projectId);
    if (!row?.made) return undefined;
    const size = 'select pg_database_size(oid) as size from pg_database where datname = $1';
    const { rows } = await asAdmin(await this.cluster(), (admin) => admin.query(size, [row.name]));
    return rows[0] && Number(rows[0].size);
  }

  /** Makes the app's transactions read-only by default, or ends that. If it changes, the app's connections are closed. */
  async setReadOnly(projectId: string, readOnly: boolean): Promise<void> {
    const row = await this.#row(projectId);
    if (!row) return;
    await asAdmin(await this.cluster(), async (admin) => {
      const isSet = `select 1 from pg_roles where rolname = $1 and 'default_transaction_read_only=on' = any(rolconfig)`;
      if ((await admin.query(isSet, [row.name])).rows.length > 0 === readOnly) return;
      const change = readOnly ? 'set default_transaction_read_only = on' : 'reset default_transaction_read_only';
      await admin.query(`alter role ${quoted(row.name)} ${change}`);
      await disconnect(admin, row.name);
    });
  }

  /** Creates pgvector in the live database. False if the cluster does not have it. */
  async installVector(projectId: string): Promise<boolean> {
    const row = await this.#row(projectId);
    return row !== undefined && installVector(await this.cluster(), row.name);
  }

  /** Erases the database, its copies and its roles. The row goes last, so that a failure leaves it to be tried again. */
  async remove(projectId: string): Promise<void> {
    const row = await this.#row(projectId);
    if (!row) return;
    const { app, tool } = this.#rolesOf(row.name);
    await asAdmin(await this.cluster(), async (admin) => {
      for (const name of await databasesLike(admin, row.name)) await dropDatabase(admin, name);
      await admin.query(`drop role if exists ${quoted(tool.user)}, ${quoted(app.user)}`);
    });
    await this.deps.database.db.deleteFrom('app_databases').where('project_id', '=', projectId).execute();
  }

  /** Drops the copies that dead work left, and imports that were never applied. */
  async sweep(): Promise<void> {
    const rows = await this.deps.database.db.selectFrom('app_databases').select('name').execute();
    const ours = new Set(rows.map(({ name }) => name));
    await asAdmin(await this.cluster(), async (admin) => {
      for (const database of await databasesLike(admin, 'app_')) {
        const [, name = '', time = ''] = /^(app_[\da-f]+)_([\da-z]+)_[\da-f]+$/.exec(database) ?? [];
        if (ours.has(name) && Date.now() - Number.parseInt(time, 36) > COPY_LIFE_MS)
          await dropDatabase(admin, database);
      }
    });
  }

  /** Lets go of the cluster. Shiponce's own is shut down unless another process or a running app uses it. */
  close(): Promise<void> {
    const { database, runtime } = this.deps;
    return this.#keeper.close(async () => {
      const rows = await database.db.selectFrom('app_databases').select('project_id').execute();
      const projects = new Set(rows.map(({ project_id }) => project_id));
      return (await runtime.running.list()).some(({ running, projectId }) => running && projects.has(projectId));
    });
  }

  #staged(projectId: string, live: string, id: string): Staged {
    const drop = async (name: string) => asAdmin(await this.cluster(), (admin) => dropDatabase(admin, name));
    const staged = nameOf(live, { id });
    return {
      id,
      commit: async () => {
        const replaced = nameOf(live, { id: newCopyId() });
        await swap(await this.cluster(), { live, staged, replaced });
        await this.#markMade(projectId);
        await drop(replaced).catch(tolerating('55006'));
      },
      discard: () => drop(staged),
    };
  }

  #row(projectId: string) {
    return this.deps.database.db
      .selectFrom('app_databases')
      .selectAll()
      .where('project_id', '=', projectId)
      .executeTakeFirst();
  }

  async #markMade(projectId: string): Promise<void> {
    await this.deps.database.db
      .updateTable('app_databases')
      .set({ made: 1 })
      .where('project_id', '=', projectId)
      .execute();
  }

  /** The row is written before anything that it names is made. `next` goes on with the same connection. */
  async #withRoles(projectId: string, next?: (admin: pg.Client, row: { name: string; made: number }) => Promise<void>) {
    const { database, config } = this.deps;
    const cluster = await this.cluster();
    const row = await database.db
      .insertInto('app_databases')
      .values({
        project_id: projectId,
        name: `app_${randomBytes(10).toString('hex')}`,
        made: 0,
        created_at: database.now,
      })
      .onConflict((conflict) => conflict.column('project_id').doUpdateSet({ project_id: projectId }))
      .returningAll()
      .executeTakeFirstOrThrow();
    const roles = this.#rolesOf(row.name);
    await asAdmin(cluster, async (admin) => {
      await setUpRoles(cluster, admin, roles, config.appDatabaseConnections);
      await next?.(admin, row);
    });
    return { cluster, roles, made: row.made === 1 };
  }

  /** Passwords come from the secret key, so none is stored. */
  #rolesOf(name: string): Roles {
    const login = (user: string) => {
      const password = DATABASE_PASSWORD_PREFIX + this.deps.keyring.digest(['app database', user]).slice(0, 32);
      return { user, password, database: name };
    };
    return { app: login(name), tool: login(`${name}_tool`) };
  }
}

/** It begins with the time, by which the sweep knows its age. */
const newCopyId = (isUpload = false) =>
  `${Date.now().toString(36)}_${isUpload ? 'f' : 'c'}${randomBytes(6).toString('hex')}`;
const nameOf = (live: string, copy?: Pick<Staged, 'id'>) => (copy ? `${live}_${copy.id}` : live);

export const noDatabase = () =>
  new ShiponceError(
    'no_database',
    'This project has no database. Publish an app that uses PostgreSQL, or set "database": "postgres" in its shiponce.json.',
  );

const missing = () =>
  new ShiponceError(
    'database_unavailable',
    "This project's database is not in the cluster that the server now uses, and an empty one was not put in its place. If SHIPONCE_APP_DATABASE_URL, SHIPONCE_RUNTIME or the data folder changed, change it back. Otherwise restore a snapshot, or import a dump.",
  );
