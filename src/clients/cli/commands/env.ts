import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import type { EnvAnswer } from '../../../contract/projects.js';
import { messageOf } from '../../../errors/error.js';
import { shellWord } from '../../../files/shell-word.js';
import { type Invocation, projectAction, type Report } from '../action.js';
import { CliError } from '../cli-error.js';
import { readSecret } from '../confirm.js';

export function envCommands(program: Command): void {
  const env = program.command('env').description("manage a project's variables and secrets");

  envAction(
    env.command('list').description('list the names; values never leave the server'),
    ({ client, project }, which) => client.env.list(project, which),
  );

  const set = env
    .command('set')
    .description('set variables; a lone NAME reads its value from a prompt or standard input')
    .argument('<NAME=value...>');
  envAction(set, async ({ client, project, args }, which) => {
    const pairs = args.map((arg) => /^([^=]*)(?:=(.*))?$/s.exec(arg)?.slice(1) ?? []);
    if (pairs.length > 1 && pairs.some(([, value]) => value === undefined)) {
      throw new CliError(
        'invalid_usage',
        'Write each variable as NAME=value, or give one NAME alone to be asked for it.',
      );
    }
    const values = await Promise.all(pairs.map(async ([name = '', value]) => [name, value ?? (await askFor(name))]));
    return client.env.update(project, Object.fromEntries(values), which);
  });

  const unset = env.command('unset').description('remove variables').argument('<NAME...>');
  envAction(unset, async ({ client, project, args }, which) => {
    const { names } = await client.env.list(project, which);
    const unknown = args.filter((name) => !names.includes(name));
    if (unknown.length) {
      throw new CliError(
        'not_found',
        `"${project}" has no ${unknown.join(', ')}, so nothing was removed. See \`shiponce env list\`.`,
      );
    }
    return client.env.update(project, Object.fromEntries(args.map((name) => [name, null])), which);
  });

  const load = env.command('import').description('set the variables in a .env file').argument('<file>');
  envAction(load, ({ client, project, args: [file = ''] }, which) =>
    client.env.import(project, readEnvFile(file), which),
  );
}

type Which = { previews?: boolean };

/** A command that ends by listing the project's variables, or with `--previews` those of all its previews. */
function envAction(
  command: Command,
  run: (call: Invocation<Which> & { project: string }, which: Which) => Promise<EnvAnswer>,
): void {
  command.option('--previews', "the variables that all of the project's previews get");
  projectAction<Which>(command, async (call) => {
    const { previews } = call.options;
    return listing(call.project, await run(call, { previews }), previews);
  });
}

async function askFor(name: string): Promise<string> {
  const value = await readSecret(`Value of ${name}`);
  if (value) return value;
  throw new CliError('invalid_usage', `No value was given for ${name}. For an empty one, write ${name}=`);
}

function readEnvFile(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new CliError('invalid_usage', `Cannot read ${file} (${messageOf(error)}). Name a .env file saved as UTF-8.`);
  }
}

function listing(project: string, answer: EnvAnswer, previews?: boolean): Report {
  const lines = answer.names.length
    ? answer.names
    : [`"${project}" has no variables${previews ? ' for previews' : ''}.`];
  const pending = answer.pending.length
    ? `\n\nPublish "${project}" or run \`shiponce restart ${shellWord(project)}\` to apply the changes to: ${answer.pending.join(', ')}`
    : '';
  return { json: answer, text: lines.join('\n') + pending };
}
