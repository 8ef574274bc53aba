import type { Command } from 'commander';
import type { Warning } from '../../contract/warnings.js';
import { plain } from '../../logs/plain-text.js';
import { hasCode } from '../sdk/api-error.js';
import type { Client } from '../sdk/client.js';
import { connect, findLogin } from './connection.js';
import { print, printJson, warn } from './output.js';

/** What a command has to say: `json` with `--json`, else `text`. */
export interface Report {
  json: object;
  text?: string;
  /** The text goes to standard error, and the exit code is 1. */
  failed?: boolean;
  /** Printed last, on standard error, and as `warnings` in the JSON. */
  warnings?: Warning[];
}

export interface Invocation<Options> {
  client: Client;
  args: string[];
  options: Options & { json?: boolean };
}

export interface ProjectOption {
  project?: string;
}

export const withProject = (command: Command) =>
  command.option('-p, --project <name>', "the project (default: this folder's)");

export const withJson = (command: Command) => command.option('--json', 'print one JSON object');

export function report({ json, text, failed, warnings }: Report, asJson: boolean | undefined): void {
  if (failed) process.exitCode = 1;
  if (asJson) printJson({ ...json, warnings });
  if (text && failed) warn(text);
  else if (text && !asJson) print(text);
  for (const { code, message } of warnings ?? []) warn(plain(`Warning (${code}): ${message}`).replaceAll('\n', '\n  '));
}

/** Makes a command call the server and print a report. */
export function action<Options>(command: Command, run: (invocation: Invocation<Options>) => Promise<Report>): void {
  withJson(command).action(async () => {
    const options = command.opts() as Invocation<Options>['options'];
    const { origin, ...login } = findLogin(process.env);
    try {
      report(await run({ client: await connect(login), args: command.args, options }), options.json);
    } catch (error) {
      if (hasCode(error, 'unauthorized')) error.message = error.message.replace(/$/m, ` ${origin}`);
      throw error;
    }
  });
}

/** The same for a command about one project: the one given by `--project`, or else the current folder's. */
export function projectAction<Options>(
  command: Command,
  run: (invocation: Invocation<Options> & { project: string }) => Promise<Report>,
): void {
  action<Options & ProjectOption>(withProject(command), async (invocation) => {
    const named = command.registeredArguments[0]?.name() === 'project' ? invocation.args[0] : undefined;
    const project = await projectOr(invocation.client, named ?? invocation.options.project);
    return run({ ...invocation, project });
  });
}

/** The named project, or else the current folder's. */
export const projectOr = async (client: Client, named: string | undefined) =>
  named ?? (await import('./folder-project.js')).projectHere(client);

/** Every page of a list. */
export async function allPages<Page extends { nextCursor: string | null }>(
  read: (page: { cursor?: string; limit: number }) => Promise<Page>,
): Promise<Page[]> {
  const pages: Page[] = [];
  do pages.push(await read({ cursor: pages.at(-1)?.nextCursor ?? undefined, limit: 200 }));
  while (pages.at(-1)?.nextCursor);
  return pages;
}
