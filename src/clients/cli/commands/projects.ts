import type { Command } from 'commander';
import type { Deployment } from '../../../contract/deployments.js';
import { failureText } from '../../../contract/failure-text.js';
import { roleOf } from '../../../contract/service-text.js';
import { shellWord } from '../../../files/shell-word.js';
import { action, allPages, projectAction } from '../action.js';
import { columns, moment, table } from '../output.js';
import { count, duration, orNone } from '../values.js';

const summary = ({ number, id, kind, status, createdAt }: Deployment) =>
  `#${number} ${kind} ${status} (${id}, ${moment(createdAt)})`;

export function projectCommands(program: Command): void {
  const status = program
    .command('status')
    .description('show what is live and what is publishing')
    .argument('[project]');
  projectAction(status, async ({ client, project: name }) => {
    const project = await client.projects.get(name);
    const { live, running, next, latest } = project;
    const facts = Object.entries({
      Project: project.name,
      State: project.state,
      URL: project.url,
      Live: live && summary(live),
      Running: running && summary(running),
      Next: next && summary(next),
      Latest: latest && ![live?.id, running?.id, next?.id].includes(latest.id) && summary(latest),
      Sleeps: project.sleepAfterSeconds && `after ${project.sleepAfterSeconds} s idle`,
      Volume: project.hasVolume && 'yes',
      Expires: moment(project.expiresAt),
    });
    const error = latest?.error ? `\n\n${latest.error.code}: ${failureText(latest.error)}` : '';
    const incidents = project.incidents.map(({ message, lastAt }) => `${moment(lastAt)}  ${message}`);
    const trouble = incidents.length ? `\n\n${incidents.join('\n')}\nSee \`shiponce errors ${shellWord(name)}\`.` : '';
    const services = project.services.map((service) => [service.name, service.state, roleOf(service)]);
    const parts = live ? `\n\n${columns([['SERVICE', 'STATE', 'TYPE'], ...services])}` : '';
    const text = columns(facts.filter(([, value]) => value)) + parts + trouble + error;
    return { json: { project }, text, warnings: (live ?? latest)?.warnings ?? [] };
  });

  const errors = program
    .command('errors')
    .description("show recent crashes and failed requests, with the app's output")
    .argument('[project]');
  projectAction(errors, async ({ client, project }) => {
    const found = await client.projects.errors(project);
    const rows = found.requests.map((one) => [
      moment(one.lastAt),
      one.service,
      one.status,
      one.count,
      `${one.method} ${one.path}`,
    ]);
    const incidents = found.incidents.map(
      ({ lastAt, message, output }, index) =>
        `${moment(lastAt)}  ${message}${index === 0 && output ? `\n${output.replace(/^/gm, '  ')}` : ''}`,
    );
    const requests = table(['LAST', 'SERVICE', 'STATUS', 'COUNT', 'REQUEST'], rows, 'No request has failed lately.');
    return { json: found, text: [requests, ...incidents].join('\n\n') };
  });

  const list = program.command('list').description('list projects').argument('[search]', 'part of a name');
  action(list, async ({ client, args: [search] }) => {
    const pages = await allPages((page) => client.projects.list({ ...page, search }));
    const projects = pages.flatMap((page) => page.projects);
    const rows = projects.map(({ name, state, url, latest }) => [name, state, url, latest?.status]);
    const none = search ? 'No project matches.' : 'No projects yet. Make one with `shiponce publish`.';
    return { json: { projects }, text: table(['PROJECT', 'STATE', 'URL', 'LATEST'], rows, none) };
  });

  const history = program
    .command('history')
    .description("list a project's deployments, newest first")
    .argument('[project]')
    .option('-n, --limit <count>', 'how many, 200 at most', count, 20);
  projectAction<{ limit: number }>(history, async ({ client, project, options: { limit } }) => {
    const page = await client.deployments.list(project, { limit });
    const rows = page.deployments.map((one) => [
      one.number,
      one.id,
      one.kind,
      one.status,
      moment(one.createdAt),
      one.startedBy && `${one.startedBy.token} (${one.startedBy.via})`,
      one.live ? 'live' : one.restorable ? 'can roll back' : one.error?.code,
    ]);
    return { json: page, text: table(['#', 'ID', 'KIND', 'STATUS', 'STARTED', 'BY', 'NOTE'], rows, 'No deployments.') };
  });

  const sleep = program
    .command('sleep')
    .description('stop the app when idle, and wake it at the next request')
    .argument('<after>', 'the idle time, such as 15m, or off', orNone(duration));
  projectAction(sleep, async ({ client, project: name }) => {
    const sleepAfterSeconds: number | null = sleep.processedArgs[0] || null;
    const project = await client.projects.update(name, { sleepAfterSeconds });
    const text = sleepAfterSeconds ? `"${name}" sleeps after ${sleepAfterSeconds} s idle.` : `"${name}" never sleeps.`;
    return { json: { project }, text };
  });
}
