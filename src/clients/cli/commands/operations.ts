import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Summary } from '../../../backup/format.js';
import type { RestoreOptions as WholeRestore } from '../../../backup/restore.js';
import type { ProjectRestore } from '../../../backup/restore-project.js';
import type { Config } from '../../../config/config.js';
import type { Deployment } from '../../../contract/deployments.js';
import { messageOf } from '../../../errors/error.js';
import { type Report, report, withJson } from '../action.js';
import { CliError } from '../cli-error.js';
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
    .option('--encrypt-to <key...>', 'public keys from `backup-key` (default: SHIPONCE_BACKUP_RECIPIENTS)')
    .action(async (file: string, { json, liveOnly, encryptTo }: BackupOptions) => {
      const { backUp } = await import('../../../backup/back-up.js');
      const options = { liveOnly, recipients: encryptTo, signal: interruption() };
      const summary = await backUp(await serverConfig(), resolve(file), options);
      const text = [`Wrote ${file}: ${counts(summary)}.`, ...gapsOf(summary)].join('\n');
      report({ json: { file, ...summary }, text, failed: summary.gaps.length > 0 }, json);
    });

  withJson(program.command('backup-key'))
    .description('make a key for encrypted backups, and print its public half')
    .argument('<file>', 'a new file for the secret half; keep it off the server')
    .action(async (file: string, { json }: { json?: boolean }) => {
      const { newBackupKey } = await import('../../../backup/encryption.js');
      const key = await newBackupKey();
      withFile(file, () => writeFileSync(file, key.file, { flag: 'wx', mode: 0o600, flush: true }));
      warn(`Wrote the secret key to ${file}. Without it, no backup that is encrypted to this key can be opened.`);
      report({ json: { file, publicKey: key.publicKey }, text: key.publicKey }, json);
    });

  withJson(program.command('backups'))
    .description('list the scheduled backups in the bucket')
    .action(async ({ json }: { json?: boolean }) => {
      const { openBackupBucket } = await import('../../../backup/bucket.js');
      const backups = await openBackupBucket(await serverConfig()).list();
      report({ json: { backups }, text: backups.join('\n') || 'The bucket holds no backup.' }, json);
    });

  withJson(program.command('restore'))
    .description('set up an empty machine from a backup, or bring one project back')
    .argument('<file>')
    .option('--key <file>', 'the secret key of an encrypted backup')
    .option('--from-bucket', 'take it from the bucket of scheduled backups, by its name or as `latest`')
    .option('--reuse', "keep the bucket's files, the Docker volumes and the databases that outlived the old server")
    .option('--project <name>', 'only this project, into the running server')
    .option('--account <id>', "that project's account in the backup")
    .option('--as <name>', 'the name that it gets here')
    .option('--to-account <id>', 'the account that it gets here')
    .action(async (file: string, { key, fromBucket, ...options }: RestoreOptions) => {
      const { project, account, as, toAccount } = options;
      if (project === undefined && (account ?? as ?? toAccount) !== undefined)
        throw new CliError(
          'invalid_usage',
          '--account, --as and --to-account are about one project. Name it with --project.',
        );
      const keys = key && withFile(key, () => readFileSync(key, 'utf8'));
      const [config, signal] = [await serverConfig(), interruption()];
      const restore = (path: string) =>
        project === undefined
          ? restoreAll(config, path, { ...options, keys, signal })
          : restoreOne(config, path, { ...options, project, keys, signal });
      const { withDownload } = await import('../../../backup/from-bucket.js');
      report(await (fromBucket ? withDownload(config, file, signal, restore) : restore(resolve(file))), options.json);
    });
}

interface BackupOptions {
  json?: boolean;
  liveOnly?: boolean;
  encryptTo?: string[];
}

type RestoreOptions = Partial<Record<'key' | 'project' | 'account' | 'as' | 'toAccount', string>> &
  Partial<Record<'json' | 'fromBucket' | 'reuse', boolean>>;

async function restoreAll(config: Config, file: string, options: WholeRestore): Promise<Report> {
  const { restore } = await import('../../../backup/restore.js');
  const summary = await restore(config, file, options);
  for (const line of [...summary.notes, ...gapsOf(summary)]) warn(line);
  return { json: summary, text: `Restored ${counts(summary)}, as of ${summary.takenAt}. Start the server now.` };
}

async function restoreOne(config: Config, file: string, options: ProjectRestore): Promise<Report> {
  const { restoreProject } = await import('../../../backup/restore-project.js');
  const onQueued = ({ number }: Deployment) => warn(`Waiting for the server to run deployment #${number}.`);
  const json = await restoreProject(config, file, { ...options, onQueued });
  const { project, deployment, notes } = json;
  for (const note of notes) warn(note);
  if (!deployment || deployment.status === 'succeeded')
    return { json, text: `Restored "${project}".${deployment ? ` Live at ${deployment.url}` : ''}` };
  const reason = deployment.error ? `: ${deployment.error.message}` : '.';
  return {
    json,
    failed: true,
    text: `Deployment #${deployment.number} of "${project}" ended as ${deployment.status}${reason}`,
  };
}

function withFile<T>(file: string, use: () => T): T {
  try {
    return use();
  } catch (error) {
    throw new CliError('invalid_usage', `Cannot use ${file} (${messageOf(error)}). Name another file.`);
  }
}

/** The first signal lets the work clean up, and a second ends the process. */
function interruption(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort(new Error('It was interrupted.')));
  return stop.signal;
}

const counts = ({ projects, blobs, artifacts, volumes, databases, snapshots }: Summary) =>
  Object.entries({
    project: projects,
    file: blobs,
    'server release': artifacts,
    volume: volumes,
    database: databases,
    snapshot: snapshots,
  })
    .map(([noun, count]) => `${count} ${noun}${count === 1 ? '' : 's'}`)
    .join(', ');

const gapsOf = ({ gaps }: Summary) =>
  gaps.length > 0 ? ['The backup is incomplete:', ...gaps.map((gap) => `  ${gap}`)] : [];
