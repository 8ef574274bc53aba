import { createWriteStream, openAsBlob } from 'node:fs';
import { rename, rm, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { messageOf } from '../../../errors/error.js';
import { projectAction } from '../action.js';
import { changeReport } from '../change-report.js';
import { CliError } from '../cli-error.js';
import { confirm } from '../confirm.js';
import { followWithProgress } from '../follow-with-progress.js';
import { bytes, warn } from '../output.js';

export function databaseCommands(program: Command): void {
  const db = program.command('db').description("use a project's PostgreSQL database");

  const shell = db
    .command('shell', { isDefault: true })
    .description('run SQL, typed or from standard input')
    .option('-c, --command <sql>', 'run this and exit');
  projectAction<{ command?: string }>(shell, async ({ client, project, options }) =>
    (await import('../sql-shell.js')).sqlShell(client, project, options),
  );

  projectAction(db.command('tables').description('list the tables'), async ({ client, project }) => {
    const view = await client.database.get(project);
    return { json: view, text: (await import('../sql-shell.js')).tablesText(view) };
  });

  const dump = db
    .command('dump')
    .description('write the database as SQL')
    .argument('[file]', 'default: standard output');
  projectAction(dump, async ({ client, project, args: [file], options }) => {
    const sql = client.database.streamDump(project);
    if (file === undefined) {
      if (options.json) throw new CliError('invalid_usage', 'With --json, name the file to write the dump to.');
      await pipeline(sql, process.stdout, { end: false });
      return { json: {} };
    }
    // An earlier dump of that name stays until the new one is whole.
    const draft = `${file}.${process.pid}.partial`;
    try {
      await pipeline(sql, createWriteStream(draft, { mode: 0o600 }));
      await rename(draft, file);
    } catch (error) {
      await rm(draft, { force: true });
      if (!(error instanceof Error && 'path' in error)) throw error;
      throw new CliError('invalid_usage', `Cannot write ${file} (${messageOf(error)}). Name another file.`);
    }
    const { size } = await stat(file);
    return { json: { file, bytes: size }, text: `Wrote ${file} (${bytes(size)}).` };
  });

  const load = db
    .command('import')
    .description('replace the database with a dump from pg_dump, after a snapshot')
    .argument('<file>', 'plain SQL, or the custom or tar format; gzipped or not')
    .option('-y, --yes', 'do not ask');
  projectAction<{ yes?: boolean }>(load, async ({ client, project, args: [file = ''], options }) => {
    if (!(await stat(file).catch(() => undefined))?.isFile())
      throw new CliError('invalid_usage', `${file} is not a file. Make a dump with: pg_dump --file dump.sql URL`);
    if (!options.yes)
      await confirm(
        `Replace all the data in the database of "${project}" with ${file}? A snapshot is taken first.`,
        '--yes',
      );
    warn(`Loading ${file} beside the live database.`);
    const { uploadId, tables } = await client.database.upload(project, await openAsBlob(file));
    const result = await followWithProgress((run) => client.database.import(project, { uploadId }, run));
    return changeReport(client, result, `Imported ${tables} table${tables === 1 ? '' : 's'} into "${project}".`);
  });
}
