import { type Kysely, sql } from 'kysely';
import type { Database, Queries } from '../database/database.js';
import { schemaOf } from '../database/migrate.js';
import { openDatabase } from '../database/open.js';
import type { Tables } from '../database/tables.js';

/** With the widest table, this stays well below the 32,766 parameters that a statement may have. */
const ROWS_AT_ONCE = 500;

type Row = Record<string, unknown>;
type Source = { db: Kysely<Tables>; dialect: Database['dialect'] };

/** Writes the database as it is at one moment into a new SQLite file. Writers are not held up. */
export async function snapshot(database: Database, path: string): Promise<void> {
  if (database.dialect === 'sqlite') {
    await sql`vacuum into ${path}`.execute(database.db);
    return;
  }
  const copy = await openDatabase(path, { schema: await schemaOf(database) });
  try {
    await database.db
      .transaction()
      .setIsolationLevel('repeatable read')
      .setAccessMode('read only')
      .execute((db) => copy.transaction((tx) => copyTables({ db, dialect: 'postgres' }, tx)));
  } finally {
    await copy.close();
  }
}

/** Replaces the rows of every table. Both must be at the same schema; `from` must be in a transaction or at rest. */
export async function copyTables(from: Source, to: Queries): Promise<void> {
  const tables = await tableNames(await schemaOf(from));
  for (const table of tables.toReversed()) await to.db.deleteFrom(table).execute();
  for (const table of tables) {
    for await (const rows of pages(from, table))
      await to.db
        .insertInto(table)
        .values(rows as never)
        .execute();
  }
}

/** Asks a fresh database, so that no migration's table is forgotten. They come as made: each after those it refers to. */
async function tableNames(schema: number) {
  const fresh = await openDatabase(':memory:', { schema });
  const names = sql<{ name: keyof Tables }>`select name from sqlite_schema where type = 'table' order by rowid`;
  const { rows } = await names.execute(fresh.db).finally(() => fresh.close());
  return rows.map(({ name }) => name);
}

async function* pages({ db, dialect }: Source, table: string): AsyncGenerator<Row[]> {
  const cursor = sql.id(`copy_${table}`);
  const limit = sql.lit(ROWS_AT_ONCE);
  if (dialect === 'postgres') await sql`declare ${cursor} cursor for select * from ${sql.table(table)}`.execute(db);
  for (let last: unknown = Number.MIN_SAFE_INTEGER; ; ) {
    const page =
      dialect === 'postgres'
        ? sql<Row>`fetch ${limit} from ${cursor}`
        : sql<Row>`select rowid as _row, * from ${sql.table(table)} where rowid > ${last} order by rowid limit ${limit}`;
    const { rows } = await page.execute(db);
    if (rows.length === 0) return;
    last = rows.at(-1)?._row;
    yield rows.map(({ _row, ...row }) => row);
  }
}
