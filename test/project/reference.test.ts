import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { configSchema, variableOf } from '../../src/config/config.js';
import { operations } from '../../src/contract/operations/index.js';
import { errorCodes } from '../../src/errors/codes.js';

/** Each of these pages ends with a table that comes from the code. `npx vitest run test/project -u` rewrites them. */
function expectTable(page, header, rows) {
  const [prose] = readFileSync(`docs/${page}`, 'utf8').split(/^\| /m);
  const lines = [header, header.map(() => '---'), ...rows].map(
    (cells) => `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|')).join(' | ')} |\n`,
  );
  return expect(prose + lines.join('')).toMatchFileSnapshot(`../../docs/${page}`);
}

test('docs/settings.md lists every setting', () => {
  const rows = Object.entries(configSchema.shape).map(([key, schema]) => {
    const { enum: choices } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
    const fallback = String(schema.safeParse(undefined).data ?? '');
    const meaning = [schema.description, choices && `One of ${choices.map((choice) => `\`${choice}\``).join(', ')}.`];
    expect(schema.description, key).toBeDefined();
    return [`\`${variableOf(key)}\``, fallback && `\`${fallback}\``, meaning.filter(Boolean).join(' ')];
  });
  return expectTable('settings.md', ['variable', 'default', 'meaning'], rows);
});

test('docs/errors.md lists every code', () => {
  const rows = Object.entries(errorCodes).map(([code, { status, meaning }]) => [`\`${code}\``, status, meaning]);
  return expectTable('errors.md', ['code', 'status', 'meaning'], rows);
});

test('docs/api.md lists every operation', () => {
  const rows = Object.entries(operations).map(([name, { method, path, access, summary, answer }]) => [
    `\`${method} ${path}\``,
    answer === 'events' ? '' : `\`${name}\``,
    access === 'public' ? 'none' : access,
    summary,
  ]);
  return expectTable('api.md', ['route', 'SDK method', 'token', 'does'], rows);
});
