import type { Command } from 'commander';
import { describeData } from '../../../contract/stored-data.js';
import { shellWord } from '../../../files/shell-word.js';
import { action, type ProjectOption, projectAction, projectOr, withProject } from '../action.js';
import { changeReport, liveAt } from '../change-report.js';
import { CliError } from '../cli-error.js';
import { confirm } from '../confirm.js';
import { findDeployment } from '../find-deployment.js';
import { followWithProgress } from '../follow-with-progress.js';
import { warn } from '../output.js';
import { restoreSnapshot } from './snapshots.js';

export function changeCommands(program: Command): void {
  const cancel = withProject(program.command('cancel'))
    .description('end a deployment that is not live yet')
    .argument('[deployment]', 'its id or number (default: the running one)');
  action<ProjectOption>(cancel, async ({ client, args: [reference], options }) => {
    const target = reference
      ? await findDeployment(client, reference, options.project)
      : (await client.projects.get(await projectOr(client, options.project))).running;
    if (!target) return { json: { deployment: null }, text: 'Nothing is publishing, so nothing was cancelled.' };
    const deployment = await client.deployments.cancel(target.id);
    if (deployment.status !== 'cancelled') {
      const tooLate = deployment.status === 'succeeded' || deployment.status === 'releasing';
      const text = tooLate
        ? `Deployment #${deployment.number} went live, so it was not cancelled. Undo it with \`shiponce rollback\`.`
        : `Deployment #${deployment.number} had already ended: ${deployment.status}.`;
      return { json: { deployment }, text, failed: tooLate };
    }
    const { running } = await client.projects.get(deployment.project);
    const rest = running ? ` Deployment #${running.number} is running now.` : '';
    return { json: { deployment }, text: `Cancelled deployment #${deployment.number}.${rest}` };
  });

  const rollback = withProject(program.command('rollback'))
    .description("bring back an earlier deployment's files and env, with no rebuild")
    .argument('[deployment]', 'its id or number (default: the version before the live one)')
    .option('--with-data', 'also restore the last snapshot from when it was live')
    .option('-y, --yes', 'do not ask about the data');
  action<ProjectOption & { withData?: boolean; yes?: boolean }>(
    rollback,
    async ({ client, args: [reference], options }) => {
      const target = reference
        ? await findDeployment(client, reference, options.project)
        : await client.rollbackTarget(await projectOr(client, options.project));
      warn(`Rolling "${target.project}" back to deployment #${target.number} (${target.id})`);
      const [snapshot] = (await client.snapshots.list(target.project, { deploymentId: target.id })).snapshots;
      if (options.withData) {
        if (snapshot) return restoreSnapshot(client, target.project, snapshot, { withRelease: true, yes: options.yes });
        throw new CliError(
          'not_found',
          `No snapshot is kept from when #${target.number} was live, so nothing was changed. Roll back without --with-data, or choose one from \`shiponce snapshots\`.`,
        );
      }
      const result = await followWithProgress((run) =>
        client.rollback(target.project, { deploymentId: target.id }, run),
      );
      const env = result.envDiffers?.length
        ? `\nIt runs with its own env. These differ from today's, which the next publish uses: ${result.envDiffers.join(', ')}`
        : '';
      const data = snapshot
        ? `\nTo take its data back too: shiponce snapshots restore ${snapshot.number} --project ${shellWord(target.project)}`
        : '';
      return changeReport(client, result, liveAt(result) + env + data);
    },
  );

  const restart = program
    .command('restart')
    .description('start the live app again, applying changed env; it needs no files')
    .argument('[project]')
    .option('-s, --service <name>', 'only this service, unless env has changed');
  projectAction<{ service?: string }>(restart, async ({ client, project, options: { service } }) => {
    const result = await followWithProgress((run) => client.restart(project, { service }, run));
    return changeReport(client, result, `Restarted. ${liveAt(result)}`);
  });

  const rename = program.command('rename').description("change a project's link name").argument('<slug>');
  projectAction(rename, async ({ client, project, args: [slug = ''] }) => {
    const result = await followWithProgress((run) => client.rename(project, { slug }, run));
    return changeReport(client, result, liveAt(result));
  });

  const unpublish = program
    .command('unpublish')
    .description('take the app offline, keeping its history, env and volume')
    .argument('[project]');
  projectAction(unpublish, async ({ client, project }) => {
    const result = await followWithProgress((run) => client.unpublish(project, run));
    return changeReport(client, result, `"${project}" is offline. Publish or roll back to bring it back.`);
  });

  const remove = program
    .command('delete')
    .description('delete a project with its history and env')
    .argument('[project]')
    .option('-y, --yes', 'do not ask about the project')
    .option('--delete-volume', "also erase its data and its previews', without asking");
  projectAction<{ yes?: boolean; deleteVolume?: boolean }>(remove, async ({ client, project, options }) => {
    const { data, url } = await client.projects.get(project);
    if (!options.yes) await confirm(`Delete "${project}"${url ? ` (${url})` : ''} with its history and env?`, '--yes');
    if (data.length > 0 && !options.deleteVolume) {
      await confirm(`Erase ${describeData(data)} for good?`, '--delete-volume');
    }
    const result = await followWithProgress((run) =>
      client.delete(project, { deleteVolume: options.deleteVolume || data.length > 0 }, run),
    );
    if (result.shipped) (await import('../folder-project.js')).forgetProject(client, project);
    return changeReport(client, result, `Deleted "${project}".`);
  });
}
