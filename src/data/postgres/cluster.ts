import pg from 'pg';
import { messageOf, ShiponceError } from '../../errors/error.js';
import type { Endpoint } from '../../runtimes/postgres-host.js';

export interface Login {
  user: string;
  password: string;
  database: string;
}

/** Where apps' databases are, and how to get there. */
export interface Cluster extends Endpoint {
  /** May create databases and roles. */
  admin: Login;
  /** Its address for apps. */
  appHost: string;
  /** Of the operator's URL, such as `sslmode`. */
  parameters: Record<string, string>;
  /** Set if it is the one that Shiponce runs: its own certificate, in PEM. */
  certificate?: string;
}

/** The cluster as its operator's URL names it. */
export function clusterAt(address: string): Omit<Cluster, 'appHost'> {
  const url = new URL(address);
  const user = decodeURIComponent(url.username) || 'postgres';
  const database = decodeURIComponent(url.pathname.slice(1)) || 'postgres';
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || 5432),
    admin: { user, password: decodeURIComponent(url.password), database },
    parameters: Object.fromEntries(url.searchParams),
  };
}

export function urlOf({ host, port }: Endpoint, { user, password, database }: Login, parameters = {}): string {
  const [name, secret, path] = [user, password, database].map(encodeURIComponent);
  const query = String(new URLSearchParams(parameters));
  return `postgresql://${name}:${secret}@${host.includes(':') ? `[${host}]` : host}:${port}/${path}${query && `?${query}`}`;
}

/** The variables that libpq and most drivers read. */
export const variablesOf = ({ host, port }: Endpoint, { user, password, database }: Login) => ({
  PGHOST: host,
  PGPORT: String(port),
  PGUSER: user,
  PGPASSWORD: password,
  PGDATABASE: database,
});

/** Opens a connection. `name` tells it from the apps' in `pg_stat_activity`. */
export async function connect(cluster: Cluster, login: Login, name = 'shiponce'): Promise<pg.Client> {
  const { certificate, host, parameters } = cluster;
  const client = new pg.Client({
    // With no mode, the server's own PGSSLMODE would decide.
    connectionString: urlOf(
      cluster,
      login,
      certificate ? {} : { uselibpqcompat: 'true', sslmode: 'disable', ...parameters },
    ),
    ...(certificate && { ssl: host !== '127.0.0.1' && { ca: certificate, checkServerIdentity: () => undefined } }),
    application_name: name,
    // An app can change its own database's defaults, and with them what our statements mean.
    options: '-c default_transaction_read_only=off -c statement_timeout=0 -c standard_conforming_strings=on',
    connectionTimeoutMillis: 15_000,
    keepAlive: true,
  });
  // A broken connection also fails the query that is under way, or the next.
  client.on('error', () => {});
  await client.connect();
  return client;
}

/** A connection for the length of the work. Aborting closes it. */
export async function using<T>(
  cluster: Cluster,
  login: Login,
  work: (client: pg.Client) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const client = await connect(cluster, login).catch((error) => {
    throw new ShiponceError(
      'database_unavailable',
      `The apps' PostgreSQL cluster refused a connection: ${messageOf(error)}. Try again, and if it lasts have the operator run \`shiponce doctor\`.`,
    );
  });
  const end = () => client.connection.stream.destroy();
  signal?.addEventListener('abort', end);
  try {
    signal?.throwIfAborted();
    return await work(client);
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    signal?.removeEventListener('abort', end);
    await client.end();
  }
}

/** The SQLSTATE of an error that PostgreSQL sent. */
export const stateOf = (error: unknown) => (error instanceof pg.DatabaseError ? error.code : undefined);

/** For `catch`: errors with these SQLSTATEs become undefined. */
export const tolerating =
  (...states: string[]) =>
  (error: unknown): undefined => {
    if (!states.includes(stateOf(error) ?? '')) throw error;
  };

export const { escapeIdentifier: quoted, escapeLiteral: literal } = pg;
