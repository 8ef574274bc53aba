import { type Kysely, sql } from 'kysely';
import type { Database, Queries } from './database.js';
import { migrate, PRESENT_SCHEMA } from './migrate.js';
import { Signals, type Topic } from './signals.js';
import type { Tables } from './tables.js';

/** Opens a `postgres://` URL or the path of an SQLite file, and migrates it up to `schema`. With 0 it is left as it is. */
export async function openDatabase(
  location: string,
  { leaseSeconds = 300, schema = PRESENT_SCHEMA } = {},
): Promise<Database> {
  const signals = new Signals();
  const dialect = /^postgres(ql)?:\/\//.test(location) ? 'postgres' : 'sqlite';
  const connection =
    dialect === 'postgres'
      ? (await import('./postgres.js')).connectPostgres(location, signals, leaseSeconds)
      : await (await import('./sqlite.js')).connectSqlite(location, signals);

  const { now } = connection;
  const fromNow = (ms: number) => sql<number>`(${now} + ${Math.round(ms)})`;
  const announce = (topic: Topic, key?: string) => {
    signals.emit(topic, key);
    connection.broadcast(topic, key);
  };
  const queries = (db: Kysely<Tables>, announce: Queries['announce']): Queries => ({ db, now, fromNow, announce });

  const database: Database = {
    ...queries(connection.db, announce),
    dialect,
    signals,
    async transaction(work) {
      const news: [Topic, string | undefined][] = [];
      const result = await connection.db
        .transaction()
        .execute((tx) => work(queries(tx, (topic, key) => news.push([topic, key]))));
      for (const [topic, key] of news) announce(topic, key);
      return result;
    },
    close: connection.close,
  };

  try {
    if (schema > 0) await migrate(database, schema);
  } catch (error) {
    await database.close();
    throw error;
  }
  return database;
}
