import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Summary } from '../../../backup/format.js';
import { report, withJson } from '../action.js';
import { print, printJson, warn } from '../output.js';

const serverConfig = async () => (await import('../../../config/config.js')).readConfig(process.env);

/** These work on the server's own data, so they need its user and settings, and no token. */
export function operationCommands(program: Command): void {
  withJson(program.command('doctor'))
    .description("check this machine and the server's settings")
    .action(async ({ json }: { json?: boolean }) => {
      const { diagnose } = await import('../../../doctor/doctor.js');
      const checks = await diagnose(process.env);
      const ok = checks.every(({ status }) => status !== 'fail');
      if (json) printJson({ ok, checks });
      else for (const { name, status, detail } of checks) print(`${status.padEnd(5)} ${name.padEnd(12)} ${detail}`);
      // A check that was given up on may still hold a connection.
      process.stdout.write('', () => process.exit(ok ? 0 : 1));
    });

  withJson(program.command('backup'))
    .description('write everything to one file, while the server runs')
    .argument('<file>', 'a new file; it will hold every secret')
    .option('--live-only', 'leave out server releases that are kept only for rollback')
    .action(async (file: string, { json, liveOnly }: { json?: boolean; liveOnly?: boolean }) => {
      const { backUp } = await import('../../../backup/back-up.js');
      const summary = await backUp(await serverConfig(), resolve(file), { liveOnly, signal: interruption() });
      const text = [`Wrote ${file}: ${counts(summary)}.`, ...gapsOf(summary)].join('\n');
      report({ json: { file, ...summary }, text, failed: summary.gaps.length > 0 }, json);
    });

  withJson(program.command('restore'))
    .description('set up an empty machine from a backup')
    .argument('<file>')
    .option('--reuse', "keep the bucket's files and the Docker volumes that outlived the old server")
    .action(async (file: string, { json, reuse }: { json?: boolean; reuse?: boolean }) => {
      const { restore } = await import('../../../backup/restore.js');
      const summary = await restore(await serverConfig(), resolve(file), { reuse, signal: interruption() });
      for (const line of [...summary.notes, ...gapsOf(summary)]) warn(line);
      const text = `Restored ${counts(summary)}, as of ${summary.takenAt}. Start the server now.`;
      report({ json: summary, text }, json);
    });
}

/** The first signal lets the work clean up, and a second ends the process. */
function interruption(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort(new Error('It was interrupted.')));
  return stop.signal;
}

const counts = ({ projects, blobs, artifacts, volumes }: Summary) =>
  Object.entries({ project: projects, file: blobs, 'server release': artifacts, volume: volumes })
    .map(([noun, count]) => `${count} ${noun}${count === 1 ? '' : 's'}`)
    .join(', ');

const gapsOf = ({ gaps }: Summary) =>
  gaps.length > 0 ? ['The backup is incomplete:', ...gaps.map((gap) => `  ${gap}`)] : [];
