import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { CompiledQuery, type DatabaseConnection, Kysely, SqliteDialect, SqliteDriver, sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import { type Connection, DatabaseAway } from './database.js';
import type { Signals } from './signals.js';
import type { Tables } from './tables.js';

const BUSY_MS = 15_000;
const OTHER_WRITERS_POLL_MS = 25;

export async function connectSqlite(path: string, signals: Signals): Promise<Connection> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // SQLite's own wait for a lock would stall the event loop, and the gateway with it.
  const sqlite = new Sqlite(path, { timeout: 0 });
  await whenFree(() => sqlite.exec('pragma journal_mode = WAL; pragma synchronous = FULL; pragma foreign_keys = ON'));

  const statements = new LRUCache<string, Sqlite.Statement>({ max: 300, memoMethod: (text) => sqlite.prepare(text) });
  const connection: DatabaseConnection = {
    executeQuery: <R>({ sql: text, parameters }: CompiledQuery) =>
      whenFree(() => {
        const statement = statements.memo(text);
        if (statement.reader) return { rows: statement.all(parameters) as R[] };
        return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
      }),
    streamQuery() {
      throw new Error('Queries are not streamed.');
    },
  };

  class Driver extends SqliteDriver {
    override async acquireConnection() {
      await super.acquireConnection();
      return connection;
    }
    // A transaction that begins by reading cannot wait for the write lock later.
    override async beginTransaction() {
      await connection.executeQuery(CompiledQuery.raw('begin immediate'));
    }
    // SQLite has already rolled back after some errors, such as a full disk.
    override async rollbackTransaction() {
      if (sqlite.inTransaction) sqlite.exec('rollback');
    }
  }
  class Dialect extends SqliteDialect {
    override createDriver() {
      return new Driver({ database: sqlite });
    }
  }
  const db = new Kysely<Tables>({ dialect: new Dialect({ database: sqlite }) });

  // data_version moves only when another connection commits.
  let version: unknown;
  const poll = setInterval(async () => {
    const current = await whenFree(() => statements.memo('pragma data_version').pluck().get()).catch(() => version);
    if (current !== version) signals.emitAll();
    version = current;
  }, OTHER_WRITERS_POLL_MS).unref();

  return {
    db,
    now: sql<number>`cast(unixepoch('subsec') * 1000 as integer)`,
    broadcast() {},
    async close() {
      clearInterval(poll);
      await db.destroy();
    },
  };
}

async function whenFree<T>(statement: () => T): Promise<T> {
  const deadline = performance.now() + BUSY_MS;
  for (;;) {
    try {
      return statement();
    } catch (error) {
      if (!(error instanceof Sqlite.SqliteError && error.code.startsWith('SQLITE_BUSY'))) throw error;
      if (performance.now() > deadline) throw new DatabaseAway(error);
      await delay(1 + Math.random() * 4);
    }
  }
}
