import type { Command } from 'commander';
import { reasonOf } from '../../../contract/snapshot-text.js';
import type { Snapshot, SnapshotList } from '../../../contract/snapshots.js';
import { shellWord } from '../../../files/shell-word.js';
import type { Client } from '../../sdk/client.js';
import { projectAction, type Report } from '../action.js';
import { changeReport, liveAt } from '../change-report.js';
import { CliError } from '../cli-error.js';
import { confirm } from '../confirm.js';
import { followWithProgress } from '../follow-with-progress.js';
import { bytes, moment, table } from '../output.js';

export function snapshotCommands(program: Command): void {
  const snapshots = program.command('snapshots').description("list, take and restore snapshots of an app's data");

  const list = snapshots.command('list', { isDefault: true }).description('list them, newest first');
  projectAction(list, async ({ client, project }) => {
    const answer = await client.snapshots.list(project);
    const rows = answer.snapshots.map((each) => [
      each.number,
      moment(each.createdAt),
      reasonOf(each),
      each.release && `#${each.release.number}`,
      bytes(each.bytes),
    ]);
    const listing = table(['NUMBER', 'TAKEN', 'WHY', 'LIVE THEN', 'SIZE'], rows, `"${project}" has no snapshots.`);
    return { json: answer, text: `${listing}\n\n${usage(answer)}` };
  });

  projectAction(snapshots.command('take').description('take one now'), async ({ client, project }) => {
    const snapshot = await client.snapshots.take(project);
    return { json: { snapshot }, text: `Took snapshot ${snapshot.number} of "${project}" (${bytes(snapshot.bytes)}).` };
  });

  const restore = snapshots
    .command('restore')
    .description("put a snapshot's data back, after taking one of the present")
    .argument('<snapshot>', 'its number or id')
    .option('--with-release', 'also bring back the files and env that were live then')
    .option('-y, --yes', 'do not ask');
  projectAction<RestoreOptions>(restore, async ({ client, project, args: [reference = ''], options }) =>
    restoreSnapshot(client, project, await findSnapshot(client, project, reference), options),
  );

  const remove = snapshots
    .command('delete')
    .description('delete a snapshot')
    .argument('<snapshot>', 'its number or id')
    .option('-y, --yes', 'do not ask');
  projectAction<{ yes?: boolean }>(remove, async ({ client, project, args: [reference = ''], options }) => {
    const snapshot = await findSnapshot(client, project, reference);
    if (!options.yes) await confirm(`Delete snapshot ${snapshot.number} of "${project}" for good?`, '--yes');
    await client.snapshots.remove(project, snapshot.id);
    return { json: { snapshot }, text: `Deleted snapshot ${snapshot.number}.` };
  });
}

interface RestoreOptions {
  withRelease?: boolean;
  yes?: boolean;
}

export async function restoreSnapshot(
  client: Client,
  project: string,
  snapshot: Snapshot,
  { withRelease, yes }: RestoreOptions,
): Promise<Report> {
  if (!yes) {
    await confirm(
      `Put the data of "${project}" back as it was at ${moment(snapshot.createdAt)}? A snapshot keeps today's.`,
      '--yes',
    );
  }
  const result = await followWithProgress((run) =>
    client.restore(project, { snapshotId: snapshot.id, withRelease }, run),
  );
  const all = result.shipped ? (await client.snapshots.list(project)).snapshots : [];
  const undo = all.find(({ before }) => before === result.deployment.number);
  const command = `shiponce snapshots restore ${undo?.number}${withRelease && undo?.release ? ' --with-release' : ''}`;
  const lines = [`Restored snapshot ${snapshot.number}. ${liveAt(result)}`];
  if (undo) lines.push(`To undo this: ${command} --project ${shellWord(project)}`);
  return changeReport(client, result, lines.join('\n'));
}

async function findSnapshot(client: Client, project: string, reference: string): Promise<Snapshot> {
  const { snapshots } = await client.snapshots.list(project);
  const found = snapshots.find(({ id, number }) => [id, `${number}`, `#${number}`].includes(reference));
  if (found) return found;
  throw new CliError(
    'not_found',
    `"${project}" has no snapshot ${reference}. See \`shiponce snapshots --project ${shellWord(project)}\`.`,
  );
}

function usage({ storedBytes, disk }: SnapshotList): string {
  const limit = disk.limitBytes === null ? '' : ` of ${bytes(disk.limitBytes)}`;
  const own = disk.bytes === null ? '' : ` The app's data takes ${bytes(disk.bytes)}${limit}.`;
  return `Snapshots take ${bytes(storedBytes)}.${own}${disk.full ? ' The app is stopped until that is under the limit.' : ''}`;
}
