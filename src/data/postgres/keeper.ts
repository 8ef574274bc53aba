import { setTimeout as delay } from 'node:timers/promises';
import type pg from 'pg';
import type { Config } from '../../config/config.js';
import { isLoopback } from '../../config/loopback.js';
import type { Database } from '../../database/database.js';
import { messageOf, ShiponceError } from '../../errors/error.js';
import type { Runtime } from '../../runtimes/runtime.js';
import type { Keyring } from '../../secrets/keyring.js';
import { type Cluster, clusterAt, connect, stateOf } from './cluster.js';
import { ownCluster, ownClusterHost } from './own-cluster.js';

const START_MS = 120_000;
const OLDEST = 13;
const HOLDING = 'shiponce holding';

export interface KeeperDeps {
  config: Config;
  database: Database;
  keyring: Keyring;
  runtime: Runtime;
}

/** A cluster that has answered. */
export interface OpenCluster extends Cluster {
  version: number;
  isSuperuser: boolean;
  /** Whether the admin may give a role `BYPASSRLS`. */
  bypassesPolicies: boolean;
}

/**
 * Keeps the cluster up for this process. Each process that uses it holds one idle connection, by which it notices the
 * cluster's end, and by which the others know not to shut it down.
 */
export class ClusterKeeper {
  #opening: Promise<{ cluster: OpenCluster; held: pg.Client }> | undefined;
  #closing: Promise<unknown> = Promise.resolve();

  constructor(private readonly deps: KeeperDeps) {}

  /** Starts the cluster if it is Shiponce's own and does not run. */
  async open(): Promise<OpenCluster> {
    if (!this.#opening) {
      const opening = this.#closing.then(() => this.#open());
      const forget = () => {
        if (this.#opening === opening) this.#opening = undefined;
      };
      this.#opening = opening;
      opening.then(({ held }) => held.once('end', forget).once('error', forget), forget);
    }
    return (await this.#opening).cluster;
  }

  /** Lets go, and shuts Shiponce's own cluster down unless another process holds it or `isNeeded`. */
  close(isNeeded: () => Promise<boolean>): Promise<void> {
    const opening = this.#opening;
    this.#opening = undefined;
    const closing = this.#closing.then(async () => {
      await (await opening?.catch(() => undefined))?.held.end();
      const { config, database, runtime } = this.deps;
      if (config.appDatabaseUrl || !(await ownClusterHost(database)) || (await isNeeded())) return;
      const { cluster, launch } = await ownCluster(this.deps);
      if (launch && !(await isHeld(cluster))) await runtime.postgres.stop();
    });
    this.#closing = closing.catch(() => {});
    return closing;
  }

  async #open() {
    const { appDatabaseUrl } = this.deps.config;
    const [cluster, held] = await (appDatabaseUrl ? this.#reachOperators(appDatabaseUrl) : this.#startOwn());
    try {
      const { rows } = await held.query(
        `select current_setting('server_version_num')::int / 10000 as version, rolsuper, rolbypassrls,
          rolsuper or (rolcreatedb and rolcreaterole) as suffices from pg_roles where rolname = current_user`,
      );
      const { version, rolsuper, rolbypassrls, suffices } = rows[0];
      if (version < OLDEST)
        throw unavailable(`The apps' cluster runs PostgreSQL ${version}. Use version ${OLDEST} or later.`);
      if (!suffices)
        throw unavailable(
          `The user in SHIPONCE_APP_DATABASE_URL must make a database and a role for each app. Run: ALTER ROLE ${cluster.admin.user} CREATEDB CREATEROLE`,
        );
      if (cluster.certificate) await closeToApps(held);
      const bypassesPolicies = rolsuper || (rolbypassrls && version >= 16);
      return { cluster: { ...cluster, version, isSuperuser: rolsuper, bypassesPolicies }, held };
    } catch (error) {
      await held.end();
      throw error;
    }
  }

  async #reachOperators(url: string): Promise<[Cluster, pg.Client]> {
    const { runtime } = this.deps;
    const given = clusterAt(url);
    const isLocal = isLoopback(given.host) && runtime.name !== 'process';
    const cluster = { ...given, appHost: isLocal ? (await runtime.postgres.place()).appHost : given.host };
    // To a container, the loopback address is its own.
    if (isLocal && cluster.appHost !== 'host.docker.internal') {
      await connect({ ...cluster, host: cluster.appHost }, cluster.admin).then(
        (client) => client.end(),
        (error) => {
          if (stateOf(error)) return;
          throw unavailable(
            `Apps in containers reach the cluster of SHIPONCE_APP_DATABASE_URL at ${cluster.appHost}:${cluster.port}, where it does not answer (${messageOf(error)}). Add that address to its listen_addresses, and the containers' networks to its pg_hba.conf.`,
          );
        },
      );
    }
    const held = await connect(cluster, cluster.admin, HOLDING).catch((error) => {
      throw unavailable(
        `The cluster of SHIPONCE_APP_DATABASE_URL does not answer: ${messageOf(error)}. Start it, or correct the setting.`,
      );
    });
    return [cluster, held];
  }

  async #startOwn(): Promise<[Cluster, pg.Client]> {
    const { postgres: host } = this.deps.runtime;
    const { cluster, launch } = await ownCluster(this.deps);
    const deadline = performance.now() + START_MS;
    for (let launches = 0; ; await delay(25)) {
      let fault: unknown;
      try {
        return [cluster, await connect(cluster, cluster.admin, HOLDING)];
      } catch (error) {
        fault = error;
      }
      const ended = launch && (await host.failure());
      if (launch && ended !== undefined && launches < 2) {
        launches++;
        await host.launch(launch);
      } else if (!launch) {
        throw unavailable(
          `The apps' PostgreSQL cluster on the node ${cluster.host} does not answer: ${messageOf(fault)}. Start Shiponce's orchestrator on that node.`,
        );
      } else if (ended !== undefined || performance.now() > deadline) {
        throw unavailable(
          `The PostgreSQL cluster for apps did not start: ${ended?.trim() || messageOf(fault)}\nIf its port, ${cluster.port}, is taken, set SHIPONCE_APP_DATABASE_PORT to another.`,
        );
      }
    }
  }
}

const unavailable = (message: string) => new ShiponceError('database_unavailable', message);

/** By default every role may connect to the two databases that a new cluster has. */
async function closeToApps(admin: pg.Client): Promise<void> {
  await admin.query(`select pg_advisory_xact_lock(0); revoke all on database postgres, template1 from public`);
}

async function isHeld(cluster: Cluster): Promise<boolean> {
  const client = await connect(cluster, cluster.admin).catch(() => undefined);
  if (!client) return false;
  const holders = `select 1 from pg_stat_activity where application_name = $1 and usename = current_user`;
  try {
    return (await client.query(holders, [HOLDING])).rows.length > 0;
  } finally {
    await client.end();
  }
}
