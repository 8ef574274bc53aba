import type { Command } from 'commander';
import type { Run } from '../../../contract/runs.js';
import { action, type ProjectOption, projectAction, projectOr, withProject } from '../action.js';
import { connect, findLogin } from '../connection.js';
import { moment, print, table, warn } from '../output.js';
import { count } from '../values.js';

/** What a shell gives for a command whose reader went away. */
const BROKEN_PIPE = 141;

export function runCommands(program: Command): void {
  oneOffCommand(program);
  historyCommands(program.command('runs').description('see and cancel runs of schedules and commands'));
  scheduleCommands(program.command('schedules').description("see and run a project's schedules"));
}

function oneOffCommand(program: Command): void {
  // The words after the program's name are its own, so `shiponce run node -v` does not print Shiponce's version.
  withProject(program.enablePositionalOptions().command('run'))
    .description('run a command in the live release, with its env and data')
    .argument('<command...>')
    .option('-s, --service <name>', "the service to run it in (default: the app's server)")
    .option('-T, --no-terminal', 'give it no terminal, even if there is one here')
    .passThroughOptions()
    .action(async (command: string[], options: ProjectOption & { service?: string; terminal: boolean }) => {
      const login = findLogin(process.env);
      const project = await projectOr(await connect(login), options.project);
      // A terminal joins the two streams and changes line ends, so there is none if anything is redirected.
      const inTerminal =
        options.terminal && [process.stdin, process.stdout, process.stderr].every(({ isTTY }) => isTTY);
      const { attach } = await import('../attach.js');
      const run = await attach(login, project, { command, service: options.service }, inTerminal);
      if (run?.exitCode === null) warn(outcomeOf(run));
      process.exitCode = run ? (run.exitCode ?? 1) : BROKEN_PIPE;
    });
}

function historyCommands(runs: Command): void {
  const list = runs
    .command('list')
    .description('list runs, newest first')
    .option('-s, --service <name>', 'only those of one service')
    .option('-n, --limit <count>', 'how many, at most 200 (default: 20)', count);
  projectAction<{ service?: string; limit?: number }>(list, async ({ client, project, options }) => {
    const page = await client.runs.list(project, { service: options.service, limit: options.limit ?? 20 });
    const rows = page.runs.map((run) => [
      run.id,
      run.service,
      run.kind,
      run.exitCode ? `${run.status} (${run.exitCode})` : run.status,
      moment(run.startedAt),
      secondsOf(run),
      run.command?.replace(/\s+/g, ' ').slice(0, 60),
    ]);
    const head = ['RUN', 'SERVICE', 'KIND', 'STATUS', 'STARTED', 'TOOK', 'COMMAND'];
    return { json: { runs: page.runs }, text: table(head, rows, 'No runs.') };
  });

  const output = runs.command('output').description("print a run's masked output").argument('<id>');
  action(output, async ({ client, args: [id = ''], options }) => {
    const [run, text] = [await client.runs.get(id), await client.runs.output(id)];
    if (!options.json && run.status !== 'succeeded') warn(outcomeOf(run));
    return { json: { run, output: text }, text: text.trimEnd() };
  });

  action(runs.command('cancel').description('cancel a run').argument('<id>'), async ({ client, args: [id = ''] }) => {
    const run = await client.runs.cancel(id);
    return { json: { run }, text: run.finishedAt ? outcomeOf(run) : `Run ${id} has been told to stop.` };
  });
}

function scheduleCommands(schedules: Command): void {
  projectAction(schedules.command('list').description('list schedules, with their next and last run'), async (call) => {
    const all = await call.client.schedules.list(call.project);
    const rows = all.map(({ service, cron, timeZone, nextAt, lastRun }) => [
      service,
      `${cron} (${timeZone})`,
      moment(nextAt) ?? 'only by hand',
      lastRun && `${lastRun.status} ${moment(lastRun.createdAt)}`,
    ]);
    return {
      json: { schedules: all },
      text: table(['SERVICE', 'SCHEDULE', 'NEXT', 'LAST RUN'], rows, 'No schedules.'),
    };
  });

  const now = schedules
    .command('run')
    .description('run a schedule now, and print its output')
    .argument('<service>')
    .option('--no-wait', 'return once it is queued');
  projectAction<{ wait: boolean }>(now, async ({ client, project, args: [service = ''], options }) => {
    let run = await client.schedules.run(project, service);
    if (!options.wait) return { json: { run }, text: outcomeOf(run) };
    warn(`Waiting for run ${run.id}. It goes on if you stop waiting.`);
    while (!run.finishedAt) run = await client.runs.get(run.id, { wait: 30 });
    const output = await client.runs.output(run.id);
    if (output && !options.json) print(output.trimEnd());
    return { json: { run, output }, text: outcomeOf(run), failed: run.status !== 'succeeded' };
  });
}

const outcomeOf = ({ id, status, reason }: Run) => `Run ${id}: ${status}.${reason ? ` ${reason}` : ''}`;

const secondsOf = ({ startedAt, finishedAt }: Run) =>
  startedAt && finishedAt && `${((Date.parse(finishedAt) - Date.parse(startedAt)) / 1000).toFixed(1)} s`;
