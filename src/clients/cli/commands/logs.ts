import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { failureText } from '../../../contract/failure-text.js';
import { shellWord } from '../../../files/shell-word.js';
import { plain } from '../../../logs/plain-text.js';
import type { Client } from '../../sdk/client.js';
import { action, type ProjectOption, projectOr, type Report, withProject } from '../action.js';
import { CliError } from '../cli-error.js';
import { findDeployment } from '../find-deployment.js';
import { warn } from '../output.js';
import { count } from '../values.js';

interface Options extends ProjectOption {
  deployment?: string;
  runtime?: boolean;
  service?: string;
  follow?: boolean;
  lines?: number;
}

export function logsCommand(program: Command): void {
  const logs = withProject(program.command('logs'))
    .description("print a build log, or the running app's output")
    .argument('[project]')
    .option('-d, --deployment <id>', 'a deployment, by id or number (default: the running one, else the latest)')
    .addOption(new Option('-r, --runtime', "the running app's output").conflicts('deployment'))
    .addOption(new Option('-s, --service <name>', "one running service's output").conflicts('deployment'))
    .addOption(new Option('-f, --follow', 'keep printing').conflicts('json'))
    .option('-n, --lines <count>', 'only the last lines; a followed build log is printed whole', count);

  action<Options>(logs, async ({ client, args, options }) => {
    const { follow, lines } = options;
    const named = args[0] ?? options.project;
    if (options.runtime || options.service !== undefined)
      return runtimeLog(client, await projectOr(client, named), options);

    const deployment = options.deployment
      ? await findDeployment(client, options.deployment, named)
      : await currentDeployment(client, await projectOr(client, named));
    if (!follow) {
      const log = await client.deployments.logs(deployment.id, { lines });
      return { json: { deployment, log }, text: log.trimEnd(), warnings: deployment.warnings };
    }
    const { outcome, deployment: last } = await client.follow(deployment.id, {
      onEvent: (event) => event.type === 'log' && process.stdout.write(plain(event.text).replace(/\n?$/, '\n')),
    });
    warn(`Deployment #${last.number} ${outcome}${last.error ? `: ${failureText(last.error)}` : '.'}`);
    return { json: { deployment: last }, failed: outcome === 'failed', warnings: last.warnings };
  });
}

async function currentDeployment(client: Client, name: string) {
  const { running, latest } = await client.projects.get(name);
  const deployment = running ?? latest;
  if (deployment) return deployment;
  throw new CliError(
    'not_found',
    `"${name}" has no deployments. Run \`shiponce publish --project ${shellWord(name)}\`.`,
  );
}

async function runtimeLog(client: Client, project: string, { service, follow, lines }: Options): Promise<Report> {
  if (!follow) {
    const log = await client.projects.logs(project, { service, lines });
    return { json: { log }, text: log.trimEnd() };
  }
  for await (const text of client.projects.followLogs(project, { service, lines })) {
    if (process.stdout.write(plain(text))) continue;
    const open = await once(process.stdout, 'drain').catch(() => false);
    if (!open) return { json: {} };
  }
  warn('The server ended the output, as it does when it stops. Run this again to go on.');
  return { json: {} };
}
