import type pg from 'pg';
import type { DatabaseRows, DatabaseView, QueryResult } from '../../contract/databases.js';
import { messageOf, ShiponceError } from '../../errors/error.js';
import { SqlScript } from '../../files/sql-script.js';
import type { AppDatabases } from './app-databases.js';
import { quoted, stateOf } from './cluster.js';
import { readTables, type Table } from './tables.js';

// What a project's owner sees of its database, and does in it.

const MOST_ANSWERED = 16_000_000;
const MOST_ROWS = 10_000;
const LONGEST_CELL = 2000;
const COUNTED_ROWS = 100_000;
const LOOK_SECONDS = 20;
/** Every value stays in PostgreSQL's own text, which loses no digit and no time zone. */
const AS_TEXT = { getTypeParser: () => (text: string) => text } as unknown as pg.CustomTypesConfig;

const failed = (message: string) => new ShiponceError('query_failed', message);
const pathOf = ({ schema, name }: Table) => `${quoted(schema)}.${quoted(name)}`;

/** A session that is bounded in time and in how much it may answer, as the database is its owner's to fill. */
async function bounded<T>(
  databases: AppDatabases,
  projectId: string,
  seconds: number,
  gone: AbortSignal,
  work: (client: pg.Client, owner: string) => Promise<T>,
) {
  const overdue = AbortSignal.timeout(seconds * 1000);
  const flooded = new AbortController();
  const watched = (client: pg.Client, owner: string) => {
    let answered = 0;
    client.connection.stream.on('data', ({ length }: Buffer) => {
      answered += length;
      if (answered > MOST_ANSWERED) flooded.abort();
    });
    return work(client, owner);
  };
  try {
    return await databases.session(projectId, watched, { signal: AbortSignal.any([gone, overdue, flooded.signal]) });
  } catch (error) {
    if (flooded.signal.aborted) throw failed('The answer is larger than 16 MB. Add a LIMIT, or download a dump.');
    if (overdue.aborted) throw failed(`The SQL was stopped after ${seconds} s. Narrow it, or give it more time.`);
    if (!stateOf(error)) throw error;
    const { detail, hint } = error as pg.DatabaseError;
    throw failed([messageOf(error), detail, hint].filter(Boolean).join('\n'));
  }
}

export function describeDatabase(
  databases: AppDatabases,
  projectId: string,
  signal: AbortSignal,
): Promise<DatabaseView> {
  return bounded(databases, projectId, LOOK_SECONDS, signal, async (client) => {
    const tables: DatabaseView['tables'] = [];
    for (const table of await readTables(client)) {
      const count = `select count(*)::int as rows from (select from ${pathOf(table)} limit ${COUNTED_ROWS}) as first`;
      const counted: number =
        table.estimatedRows < COUNTED_ROWS ? (await client.query(count)).rows[0].rows : COUNTED_ROWS;
      const { schema, name, columns, estimatedRows } = table;
      const estimated = counted === COUNTED_ROWS;
      tables.push({
        schema,
        name,
        columns: columns.map(({ name, type }) => ({ name, type })),
        rows: estimated ? Math.max(counted, Math.round(estimatedRows)) : counted,
        estimated,
      });
    }
    const size = 'select pg_database_size(current_database())::float8 as bytes';
    return { version: (await databases.cluster()).version, bytes: (await client.query(size)).rows[0].bytes, tables };
  });
}

/** A page of a table, in the order of its primary key. Long values are cut short. */
export function readRows(
  databases: AppDatabases,
  projectId: string,
  { schema, table: name, limit, cursor = '0' }: { schema: string; table: string; limit: number; cursor?: string },
  signal: AbortSignal,
): Promise<DatabaseRows> {
  return bounded(databases, projectId, LOOK_SECONDS, signal, async (client) => {
    const table = (await readTables(client)).find((each) => each.schema === schema && each.name === name);
    if (!table)
      throw new ShiponceError(
        'not_found',
        `The database has no table ${schema}.${name}. List its tables to see those that it has.`,
      );
    const cells = table.columns.map((column) => `left(t.${quoted(column.name)}::text, ${LONGEST_CELL})`);
    const keys = table.columns.filter(({ isKey }) => isKey).map((column) => `t.${quoted(column.name)}`);
    const text = `select ${cells.join(', ')} from ${pathOf(table)} t order by ${keys.join(', ') || 't.ctid'} limit $1 offset $2`;
    const { rows } = await client.query({ text, values: [limit + 1, cursor], rowMode: 'array' });
    const nextCursor = rows.length > limit ? String(Number(cursor) + limit) : null;
    return { columns: table.columns.map((column) => column.name), rows: rows.slice(0, limit), nextCursor };
  });
}

/** Runs statements as the app. Several are one transaction, so a failure leaves nothing of those before it. */
export function runSql(
  databases: AppDatabases,
  projectId: string,
  { sql, readOnly, timeoutSeconds }: { sql: string; readOnly: boolean; timeoutSeconds: number },
  signal: AbortSignal,
): Promise<QueryResult[]> {
  const script = new SqlScript();
  const pieces = [...script.write(sql), ...script.end()];
  if (pieces.some(({ type }) => type !== 'statement'))
    throw failed('Only SQL can be run here. To load a dump or the rows of a COPY, import it.');
  if (script.isOpen) throw failed('The SQL ends inside a string, a name or a comment.');
  const statements = pieces.flatMap((piece) => (piece.type === 'statement' ? [piece] : []));
  const controls = statements
    .map(({ bare }) => /^(begin|start|commit|end|abort|rollback(?! (\w+ )?to\b))\b/i.exec(bare)?.[0] ?? '')
    .filter(Boolean);
  if (/begin|start/i.test(controls.at(-1) ?? ''))
    throw failed('The transaction has no COMMIT, so nothing was run. Send it whole.');
  if (readOnly && statements.length > 1) throw failed('Read-only SQL is one statement at a time.');

  return bounded(databases, projectId, timeoutSeconds, signal, async (client, owner) => {
    const isWrapped = readOnly || (statements.length > 1 && controls.length === 0);
    await client.query(`set role ${quoted(owner)}; ${isWrapped ? `begin ${readOnly ? 'read only' : ''}` : ''}`);
    const results: QueryResult[] = [];
    for (const { text } of statements) {
      // The extended protocol takes exactly one statement, whatever the splitter made of it.
      const query = { text, rowMode: 'array' as const, types: AS_TEXT, queryMode: 'extended' };
      const { command, rowCount, fields, rows } = await client.query(query);
      results.push({ command, rowCount, columns: fields.map(({ name }) => name), rows: rows.slice(0, MOST_ROWS) });
    }
    if (isWrapped && !readOnly) await client.query('commit');
    return results;
  });
}
