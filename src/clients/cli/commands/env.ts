import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import type { EnvAnswer } from '../../../contract/projects.js';
import { messageOf } from '../../../errors/error.js';
import { shellWord } from '../../../files/shell-word.js';
import { projectAction, type Report } from '../action.js';
import { CliError } from '../cli-error.js';
import { readSecret } from '../confirm.js';

export function envCommands(program: Command): void {
  const env = program.command('env').description("manage a project's variables and secrets");

  projectAction(env.command('list').description('list the names; values never leave the server'), async (call) =>
    listing(call.project, await call.client.env.list(call.project)),
  );

  const set = env
    .command('set')
    .description('set variables; a lone NAME reads its value from a prompt or standard input')
    .argument('<NAME=value...>');
  projectAction(set, async ({ client, project, args }) => {
    const pairs = args.map((arg) => /^([^=]*)(?:=(.*))?$/s.exec(arg)?.slice(1) ?? []);
    if (pairs.length > 1 && pairs.some(([, value]) => value === undefined)) {
      throw new CliError(
        'invalid_usage',
        'Write each variable as NAME=value, or give one NAME alone to be asked for it.',
      );
    }
    const values = await Promise.all(pairs.map(async ([name = '', value]) => [name, value ?? (await askFor(name))]));
    return listing(project, await client.env.update(project, Object.fromEntries(values)));
  });

  const unset = env.command('unset').description('remove variables').argument('<NAME...>');
  projectAction(unset, async ({ client, project, args }) => {
    const { names } = await client.env.list(project);
    const unknown = args.filter((name) => !names.includes(name));
    if (unknown.length) {
      throw new CliError(
        'not_found',
        `"${project}" has no ${unknown.join(', ')}, so nothing was removed. See \`shiponce env list\`.`,
      );
    }
    return listing(project, await client.env.update(project, Object.fromEntries(args.map((name) => [name, null]))));
  });

  const load = env.command('import').description('set the variables in a .env file').argument('<file>');
  projectAction(load, async ({ client, project, args: [file = ''] }) =>
    listing(project, await client.env.import(project, readEnvFile(file))),
  );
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

function listing(project: string, answer: EnvAnswer): Report {
  const lines = answer.names.length ? answer.names : [`"${project}" has no variables.`];
  const pending = answer.pending.length
    ? `\n\nPublish "${project}" or run \`shiponce restart ${shellWord(project)}\` to apply the changes to: ${answer.pending.join(', ')}`
    : '';
  return { json: answer, text: lines.join('\n') + pending };
}
