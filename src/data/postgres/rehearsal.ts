import { setTimeout as delay } from 'node:timers/promises';
import type pg from 'pg';
import { MB } from '../../config/storage.js';
import type { AppDatabases, Staged } from './app-databases.js';
import { quoted } from './cluster.js';
import { readTables, type Table } from './tables.js';

/** The tables in which migration tools note what they have done. Their rows are not the app's data. */
const BOOKKEEPING =
  /^(_prisma_migrations|__drizzle_migrations|knex_migrations(_lock)?|django_migrations|alembic_version|schema_migrations|_?(sqlx_|pg)?migrations|kysely_migration(_lock)?|SequelizeMeta|flyway_schema_history|goose_db_version|ar_internal_metadata)$/;

export interface Copy extends Staged {
  /** False if only the tables were copied, with the rows that say which migrations have run. */
  hasRows: boolean;
}

export interface Loss {
  what: 'table' | 'column' | 'rows';
  table: string;
  column?: string;
  rows: number;
}

/** A copy of the live database to try things on. Past `mostMb` it is of the schema alone. */
export async function copyOf(
  databases: AppDatabases,
  projectId: string,
  mostMb: number,
  signal: AbortSignal,
): Promise<Copy> {
  const hasRows = ((await databases.sizeOf(projectId)) ?? 0) <= mostMb * MB;
  const tables = hasRows ? [] : await databases.session(projectId, readTables, { signal });
  const options = tables
    .filter(({ name }) => !BOOKKEEPING.test(name))
    .map((table) => `--exclude-table-data=${pathOf(table)}`);
  return {
    ...(await databases.stage(projectId, await databases.sql(projectId, signal, options), { signal })),
    hasRows,
  };
}

/**
 * What the work destroys in the copy. Tables and columns are followed by their ids, so a rename loses nothing, and a
 * table that is dropped and made again under its name does.
 */
export async function lossesOf(
  databases: AppDatabases,
  projectId: string,
  copy: Copy,
  signal: AbortSignal,
  work: () => Promise<void>,
): Promise<Loss[]> {
  const look = <T>(read: (client: pg.Client) => Promise<T>, at?: Copy) =>
    databases.session(projectId, read, { copy: at, signal });
  const { before, moment } = await look(async (client) => {
    const counted = [];
    for (const table of await settledTables(client)) counted.push({ ...table, ...(await countsOf(client, table)) });
    return {
      before: counted,
      moment: (await client.query('select (txid_current() % 4294967296)::text as id')).rows[0].id,
    };
  }, copy);

  await work();

  return look(async (client) => {
    const after = new Map((await settledTables(client)).map((table) => [table.id, table]));
    const losses: Loss[] = [];
    for (const earlier of before) {
      const table = earlier.schema === 'public' ? earlier.name : `${earlier.schema}.${earlier.name}`;
      const now = after.get(earlier.id);
      const dropped = earlier.columns.filter(
        ({ id, isGenerated }) => !isGenerated && !now?.columns.some((each) => each.id === id),
      );
      const { rows, filled } =
        !copy.hasRows && dropped.length > 0 ? await look((live) => countsOf(live, earlier)) : earlier;
      if (!now) {
        losses.push({ what: 'table', table, rows });
        continue;
      }
      for (const { id, name } of dropped)
        losses.push({ what: 'column', table, column: name, rows: filled.get(id) ?? 0 });
      if (earlier.rows === 0) continue;
      const counts = `select count(*)::float8 as total, count(*) filter (where age(xmin) > age($1::xid))::float8 as untouched from only ${pathOf(now)}`;
      const { total, untouched } = (await client.query(counts, [moment])).rows[0];
      // Rows that were deleted and replaced by as many others, as a seed script does, are lost too.
      const removed = earlier.rows + (now.inserted - earlier.inserted) - total;
      losses.push({ what: 'rows', table, rows: Math.min(removed, earlier.rows - untouched) });
    }
    return losses.filter(({ rows }) => rows > 0);
  }, copy);
}

export function describeLoss({ what, table, column, rows }: Loss): string {
  const count = `${rows.toLocaleString('en')} row${rows === 1 ? '' : 's'}`;
  if (what === 'table') return `drop the table ${table}, with ${count}`;
  return what === 'column'
    ? `drop the column ${table}.${column}, which has a value in ${count}`
    : `delete ${count} of ${table}`;
}

const pathOf = ({ schema, name }: Table) => `${quoted(schema)}.${quoted(name)}`;

/** A session reports its counts of inserted rows as it ends, so this first waits for the others to be gone. */
async function settledTables(client: pg.Client): Promise<Table[]> {
  const others = `select pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend' and pg_has_role(usesysid, 'usage')`;
  while ((await client.query(others)).rows.length > 0) await delay(10);
  // Before version 15 the counts go through another process, which publishes them twice a second.
  if (Number((await client.query('show server_version_num')).rows[0].server_version_num) < 150_000) await delay(600);
  return (await readTables(client)).filter(({ name, isPartitioned }) => !isPartitioned && !BOOKKEEPING.test(name));
}

/** The rows of a table, and by the id of each column those that have a value in it. */
async function countsOf(client: pg.Client, table: Table) {
  const counts = ['*', ...table.columns.map(({ name }) => quoted(name))].map((each) => `count(${each})`);
  const result = await client.query({
    text: `select ${counts.join(', ')} from only ${pathOf(table)}`,
    rowMode: 'array',
  });
  const [rows = 0, ...values] = (result.rows[0] ?? []).map(Number);
  return { rows, filled: new Map(table.columns.map(({ id }, index) => [id, values[index]])) };
}
