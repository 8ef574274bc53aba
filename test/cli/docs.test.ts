import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProgram } from '../../src/clients/cli/program.js';
import { cliUser } from '../support/cli.js';

function rows(command, path = []) {
  if (command.commands.length) return command.commands.flatMap((child) => rows(child, [...path, child.name()]));
  const words = command.registeredArguments.map((argument) => {
    const name = argument.name() + (argument.variadic ? '...' : '');
    return argument.required ? `<${name}>` : `[${name}]`;
  });
  const options = command.options.map((option) => `\`${option.long}\``).join(', ');
  return [`| \`${[...path, ...words].join(' ')}\` | ${options} | ${command.description()} |`.replace(/ +/g, ' ')];
}

test('docs/cli.md lists every command and option', () => {
  const [, table] = readFileSync('docs/cli.md', 'utf8').split('## Commands');
  const listed = table.split('\n').filter((line) => line.startsWith('| `'));
  expect(listed.map((line) => line.replace(/ +/g, ' '))).toEqual(rows(createProgram()));
});

test("--version prints the package's version", async () => {
  expect((await cliUser()(['--version'])).stdout).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
});
