import type { Command } from 'commander';
import { previewName, previewNameOf } from '../../../contract/preview-names.js';
import { planText } from '../../../contract/service-text.js';
import { shellWord } from '../../../files/shell-word.js';
import { action, allPages, projectAction, withProject } from '../action.js';
import { changeReport, liveAt } from '../change-report.js';
import { CliError } from '../cli-error.js';
import { followWithProgress } from '../follow-with-progress.js';
import { moment, table } from '../output.js';
import type { PublishOptions } from '../publish-folder.js';
import type { ImageOptions } from '../publish-image.js';
import { count, duration } from '../values.js';

const ALLOW_DATA_LOSS = ['--allow-data-loss', 'let the release command drop or delete data'] as const;

export function publishCommands(program: Command): void {
  const publish = withProject(program.command('publish'))
    .description('publish a folder and follow it until it is live')
    .argument('[dir]', 'the folder (default: the current one)')
    .option('--image <name>', 'publish a ready-made image in place of a folder')
    .option('--port <port>', 'where that image listens (default: the port that it exposes)', count)
    .option('--slug <slug>', 'the link name, as in <slug>.<domain>')
    .option('--force', 'build even if these files are live')
    .option(...ALLOW_DATA_LOSS)
    .option('--dry-run', 'show the plan and warnings, and change nothing');
  action<ImageOptions & { dryRun?: boolean }>(publish, async ({ client, args, options }) => {
    const [dir = '.'] = args;
    if (options.image !== undefined) {
      if (args[0] || options.dryRun)
        throw new CliError('invalid_usage', '--image takes no folder and no --dry-run. Leave one out.');
      const result = await (await import('../publish-image.js')).publishImage(client, options.image, options);
      return changeReport(client, result, liveAt(result));
    }
    if (options.port)
      throw new CliError('invalid_usage', '--port goes with --image. For a folder, set "port" in shiponce.json.');
    const { planFolder, publishFolder } = await import('../publish-folder.js');
    if (options.dryRun) {
      const plan = await planFolder(client, dir, options);
      return { json: plan, text: planText(plan), warnings: plan.warnings };
    }
    const result = await publishFolder(client, dir, options);
    return changeReport(client, result, liveAt(result));
  });

  const preview = withProject(program.command('preview'))
    .description("publish a folder to an expiring URL, without the live app's env or data")
    .argument('[dir]', 'the folder (default: the current one)')
    .option('--label <label>', 'names the preview; the same label keeps its URL', 'preview')
    .option('--copy-data', "give it a copy of the project's files and database")
    .option('--expires <duration>', 'how long it lasts (default: 1d)', duration)
    .option('--force', 'build even if these files are live')
    .option(...ALLOW_DATA_LOSS);
  action<PublishOptions>(preview, async ({ client, args: [dir = '.'], options }) => {
    const { publishFolder } = await import('../publish-folder.js');
    const result = await publishFolder(client, dir, options);
    const project = previewNameOf(result.deployment.project)?.parent ?? '';
    const ship = `To publish these files for real: shiponce ship ${options.label} --project ${shellWord(project)}`;
    return changeReport(client, result, `${liveAt(result)}\n${ship}`);
  });

  const previews = program.command('previews').description("list a project's previews").argument('[project]');
  projectAction(previews, async ({ client, project }) => {
    const all = (await allPages((page) => client.projects.previews(project, page))).flatMap((page) => page.projects);
    const rows = all.map(({ label, state, url, expiresAt }) => [label, state, url, moment(expiresAt)]);
    return { json: { previews: all }, text: table(['LABEL', 'STATE', 'URL', 'EXPIRES'], rows, 'No previews.') };
  });

  const ship = program
    .command('ship')
    .description('publish the files that a preview is serving')
    .argument('[label]', "the preview's label (default: preview)")
    .option(...ALLOW_DATA_LOSS);
  projectAction<PublishOptions>(
    ship,
    async ({ client, project, options: { allowDataLoss }, args: [label = 'preview'] }) => {
      const digest = (await client.projects.get(previewName(project, label))).live?.source;
      if (!digest)
        throw new CliError('not_found', `The preview "${label}" is not live. Run \`shiponce preview\` first.`);
      const result = await followWithProgress((run) =>
        client.publish(project, { source: { digest }, allowDataLoss }, run),
      );
      return changeReport(client, result, liveAt(result));
    },
  );
}
