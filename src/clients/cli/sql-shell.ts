import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { DatabaseView, QueryResult } from '../../contract/databases.js';
import { messageOf } from '../../errors/error.js';
import { SqlScript } from '../../files/sql-script.js';
import type { Client } from '../sdk/client.js';
import type { Report } from './action.js';
import { canAsk } from './confirm.js';
import { bytes, columns, print, table, warn } from './output.js';

const HELP = `End each statement with a semicolon. From BEGIN on, statements are sent together at the COMMIT.
\\dt lists the tables, \\d TABLE lists its columns, and \\q leaves.`;
const TIMEOUT_SECONDS = 600;

export function tablesText({ tables, version, bytes: size }: DatabaseView): string {
  const rows = tables.map(({ schema, name, rows, estimated }) => [schema, name, `${estimated ? 'about ' : ''}${rows}`]);
  return `${table(['SCHEMA', 'TABLE', 'ROWS'], rows, 'No tables.')}\nPostgreSQL ${version}, ${bytes(size)}`;
}

function resultText({ command, rowCount, columns: names, rows }: QueryResult): string {
  if (names.length === 0) return rowCount === null ? command : `${command} ${rowCount}`;
  const shown = (value: string | null) => (value === null ? 'NULL' : value.replaceAll('\n', '\\n') || ' ');
  const count = rowCount ?? rows.length;
  const summary =
    count > rows.length ? `the first ${rows.length} of ${count} rows` : `${count} row${count === 1 ? '' : 's'}`;
  return `${columns([names, ...rows.map((row) => row.map(shown))])}\n(${summary})`;
}

/** Runs SQL through the API, so that it needs neither psql nor a way to the cluster. */
export async function sqlShell(
  client: Client,
  project: string,
  { command, json }: { command?: string; json?: boolean },
): Promise<Report> {
  const run = (sql: string, signal?: AbortSignal) =>
    client.database.query(project, { sql, timeoutSeconds: TIMEOUT_SECONDS }, { signal });
  if (command !== undefined || json || !canAsk()) {
    const results = await run(command ?? (await text(process.stdin)));
    return { json: { results }, text: results.map(resultText).join('\n') };
  }

  warn(
    `${tablesText(await client.database.get(project))
      .split('\n')
      .at(-1)}\n${HELP}`,
  );
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  let script = new SqlScript();
  let transaction: string[] = [];
  let running: AbortController | undefined;
  function prompt(): void {
    lines.setPrompt(`${project}${script.isOpen ? '-' : '='}${transaction.length > 0 ? '*' : ''}> `);
    lines.prompt();
  }
  lines.on('SIGINT', () => {
    if (running) return running.abort(new Error('Cancelled.'));
    [script, transaction] = [new SqlScript(), []];
    lines.write('', { ctrl: true, name: 'u' });
    warn('');
    prompt();
  });

  async function obey(typed: string): Promise<void> {
    const [name = '', wanted] = typed.replace(/;$/, '').split(/\s+/);
    if (!/^\\dt?$/.test(name)) return void warn(HELP);
    const view = await client.database.get(project);
    const found = view.tables.find((each) => [each.name, `${each.schema}.${each.name}`].includes(wanted ?? ''));
    if (wanted === undefined) print(tablesText(view));
    else print(found ? columns(found.columns.map((column) => [column.name, column.type])) : `No table ${wanted}.`);
  }

  async function send(statement: string, bare: string): Promise<void> {
    const isEnd = /^(commit|end|abort|rollback(?! (\w+ )?to\b))\b/i.test(bare);
    if (!isEnd && (transaction.length > 0 || /^(begin|start)\b/i.test(bare))) return void transaction.push(statement);
    running = new AbortController();
    const results = await run([...transaction.splice(0), statement].join('\n;'), running.signal).finally(() => {
      running = undefined;
    });
    for (const result of results) print(resultText(result));
  }

  prompt();
  for await (const line of lines) {
    if (!script.isOpen && /^\s*(\\q|exit|quit);?\s*$/.test(line)) break;
    for (const piece of script.write(`${line}\n`)) {
      const step =
        piece.type === 'command' ? obey(piece.text) : 'bare' in piece ? send(piece.text, piece.bare) : undefined;
      await step?.catch((error) => warn(messageOf(error)));
      if (piece.type === 'copy') script = new SqlScript();
    }
    prompt();
  }
  lines.close();
  if (transaction.length > 0) warn('The open transaction was not run.');
  return { json: {} };
}
