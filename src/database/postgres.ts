import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from 'kysely';
import pg from 'pg';
import { type Connection, DatabaseAway } from './database.js';
import { relayNotices } from './postgres-notices.js';
import type { Signals } from './signals.js';
import type { Tables } from './tables.js';

const QUERY_TIMEOUT_MS = 15_000;
const PREPARED_STATEMENTS = 500;
/**
 * PostgreSQL refuses to run a prepared statement whose result has gained a column, and the transaction is lost with it.
 * Another process's migration may add one at any time, so a statement that asks for `*` is not kept prepared.
 */
const ALL_COLUMNS = /\*\s*(,|from\b|$)/i;
/** SQLSTATEs of lost connections, deadlocks, too many clients, time-outs and shutdowns: all pass by themselves. */
const PASSING = /^(08|40|53300|55P03|25P03|57)/;

export function connectPostgres(url: string, signals: Signals, leaseSeconds: number): Connection {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const idleMs = Math.ceil(Math.min(leaseSeconds * 500, 10_000));
  const settings: pg.ClientConfig = {
    connectionString: url,
    types,
    application_name: 'shiponce',
    keepAlive: true,
    // A network that drops traffic silently gives no error of its own.
    connectionTimeoutMillis: QUERY_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    // A frozen process must give up its row locks before its lease ends, or nobody could take its claim.
    idle_in_transaction_session_timeout: idleMs,
    // It may have more transactions waiting behind that one, which would each hold the lock as long again.
    lock_timeout: Math.max(2000, Math.ceil(idleMs * 1.4)),
  };
  const pool = new pg.Pool({ ...settings, max: 10 });
  // A broken connection fails its next query, which is where it is handled.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));

  const names = new Map<string, string>();
  const nameOf = (text: string) => {
    if (!names.has(text) && names.size < PREPARED_STATEMENTS && !ALL_COLUMNS.test(text))
      names.set(text, `s${names.size}`);
    return names.get(text);
  };

  async function connect(): Promise<PostgresPoolClient> {
    const client = await pool.connect().catch((error: Error) => Promise.reject(classify(error)));
    let away: DatabaseAway | undefined;
    async function query(text: string, values: unknown[]) {
      if (away) throw away;
      try {
        return await client.query({ name: nameOf(text), text, values });
      } catch (cause) {
        const error = classify(cause as Error);
        if (error instanceof DatabaseAway) away = error;
        throw error;
      }
    }
    return { query: query as unknown as PostgresPoolClient['query'], release: () => client.release(away) };
  }

  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: { connect, end: () => pool.end() } }) });
  const notices = relayNotices(settings, signals);
  return {
    db,
    // now() would be the start of the transaction, which is stale after a wait for a lock.
    now: sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint`,
    broadcast: notices.send,
    async close() {
      await notices.close();
      await db.destroy();
    },
  };
}

function classify(error: Error): Error {
  return error instanceof pg.DatabaseError && !PASSING.test(error.code ?? '') ? error : new DatabaseAway(error);
}
