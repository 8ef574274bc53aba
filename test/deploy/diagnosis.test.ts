import { join, resolve } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diagnose } from '../../src/deploy/diagnosis/diagnose.js';
import { Places } from '../../src/deploy/diagnosis/places.js';
import { LogFilter } from '../../src/logs/filter.js';
import { SourceFiles } from '../../src/plan/source-files.js';
import { folder } from '../support/folders.js';

/** A source whose one service is in `app/`. */
function sourceOf(files) {
  const all = Object.fromEntries(Object.entries(files).map(([path, text]) => [`app/${path}`, text]));
  const directory = folder(all);
  const manifest = new Map(Object.entries(all).map(([path, text]) => [path, { hash: path, size: text.length }]));
  return { directory, places: new Places(new SourceFiles('', manifest, async (path) => join(directory, path)), 'app') };
}

const PAGE = { 'index.html': '<script type="module" src="/src/main.js"></script>' };
const at = (cause, file, line, fix = '') => ({ cause, file: `app/${file}`, line, fix: expect.stringContaining(fix) });

test.each([
  [
    'vite build',
    { ...PAGE, 'src/main.js': '\nimport x from "./Card.js";\nx();', 'src/ui/card.js': '' },
    at('missing_module', 'src/main.js', 2, '"./ui/card.js"'),
  ],
  [
    'vite build',
    { ...PAGE, 'src/main.js': 'import x from "no-such-package/sub";\nx();' },
    at('missing_module', 'src/main.js', 1, 'Add "no-such-package" to'),
  ],
  ['vite build', { ...PAGE, 'src/main.js': '\n\nconst = 2' }, at('syntax_error', 'src/main.js', 3)],
  ['esbuild --bundle a.ts', { 'a.ts': '\nimport "@no/such";' }, at('missing_module', 'a.ts', 2, '"@no/such"')],
  ['esbuild --bundle a.ts', { 'a.ts': '\nlet a = (;' }, at('syntax_error', 'a.ts', 2)],
  ['tsc --noEmit --noLib --noCheck a.ts', { 'a.ts': '\nlet a = (;' }, at('syntax_error', 'a.ts', 2)],
  [
    'node a.js',
    { 'a.js': 'require("./lib/b")', 'lib/b.js': '\nrequire("no-such-package")' },
    at('missing_module', 'lib/b.js', 2, 'app/package.json'),
  ],
  ['node a.mjs', { 'a.mjs': '\nimport "./db";', 'db.js': '' }, at('missing_module', 'a.mjs', 2, '"./db.js"')],
  ['node dist/main.js', { 'main.js': '' }, { cause: 'missing_module', fix: expect.stringContaining('build step') }],
  ['node a.js', { 'a.js': '\nconst = 2' }, at('syntax_error', 'a.js', 2)],
  ['node a.js', { 'a.js': 'console.warn("SENTRY_DSN is not set");\nnull.x' }, at('code_error', 'a.js', 2)],
  ['no-such-hook; esbuild --bundle a.ts', { 'a.ts': '\nimport "@no/such";' }, at('missing_module', 'a.ts', 2)],
  [
    'node a.js',
    { 'a.js': `console.warn("Warning: Cannot find module 'sharp'");\nnull.x` },
    at('code_error', 'a.js', 2),
  ],
  ['node a.js', { 'a.js': '\nMAX_SIZE' }, at('code_error', 'a.js', 2)],
  [
    'node a.js',
    { 'a.js': '\nthrow new Error("API_KEY and KNOWN_KEY must be set")' },
    { ...at('missing_variable', 'a.js', 2), variables: ['API_KEY'] },
  ],
  [
    'node a.js',
    { 'a.js': '\nprocess.env.HOSTS.split(process.env.MARK ?? ",")' },
    { ...at('missing_variable', 'a.js', 2), variables: ['HOSTS'] },
  ],
  [
    'node a.js',
    { 'a.js': 'console.error("Missing env: TOKEN"); process.exit(1)' },
    { cause: 'missing_variable', variables: ['TOKEN'], fix: expect.any(String) },
  ],
  [
    'python3 a.py',
    { 'a.py': 'import b', 'b.py': 'import os\nos.environ["API_KEY"]' },
    { ...at('missing_variable', 'b.py', 2), variables: ['API_KEY'] },
  ],
  ['python3 a.py', { 'a.py': '\nimport no_such_module' }, at('missing_module', 'a.py', 2, 'requirements.txt')],
  ['python3 a.py', { 'a.py': 'import json\njson.loads("x")' }, at('code_error', 'a.py', 2)],
  ['python3 a.py', { 'a.py': '\ndef f(:' }, at('syntax_error', 'a.py', 2)],
  [
    'no-such-command serve',
    { 'a.js': '' },
    { cause: 'command_not_found', fix: expect.stringContaining('`no-such-command`') },
  ],
])('the real output of `%s` with %j', async (command, files, expected) => {
  const { directory, places } = sourceOf(files);
  const env = { PATH: `${resolve('node_modules/.bin')}:${process.env.PATH}` };
  const { all } = await execa('sh', ['-c', command], {
    cwd: join(directory, 'app'),
    env,
    extendEnv: false,
    all: true,
    reject: false,
  });
  expect(await diagnose(new LogFilter({}).clean(all), places, ['KNOWN_KEY']), all).toEqual(expected);
});

test.each([
  ["src/app/(shop)/page.tsx(2,7): error TS2322: Type 'string' is not assignable to type 'number'.", 'type_error'],
  [
    "Failed to compile.\n\n./src/app/(shop)/page.tsx:2:7\nType error: Type 'string' is not assignable to type 'number'.",
    'type_error',
  ],
  ["Failed to compile.\n\n./src/app/(shop)/page.tsx\nModule not found: Can't resolve '@/ui/card'\n", 'missing_module'],
  [
    'error during build:\n[vite]: Rollup failed to resolve import "@/ui/card" from "/app/src/app/(shop)/page.tsx".',
    'missing_module',
  ],
  [
    '[vite:load-fallback] Could not load /app/src/ui/card (imported by src/app/(shop)/page.tsx): ENOENT',
    'missing_module',
  ],
  [
    '[vite:esbuild] Transform failed with 1 error:\n/app/src/app/(shop)/page.tsx:2:7: ERROR: Expected ";" but found "x"',
    'syntax_error',
  ],
])('as TypeScript, Next and earlier versions of Vite word it: %j', async (output, cause) => {
  const { places } = sourceOf({ 'src/app/(shop)/page.tsx': '\nimport Card from "@/ui/card";' });
  expect(await diagnose(output, places, [])).toEqual(at(cause, 'src/app/(shop)/page.tsx', 2));
});

test('no output makes it throw, or name a file that the source lacks', async () => {
  const { places } = sourceOf({ 'a.js': 'process.env.A_B' });
  const pieces = [
    '\n',
    ' ',
    '/',
    '../',
    'a.js',
    'b.js',
    ':1',
    '"',
    "'",
    'Error: ',
    'Cannot find module ',
    ' imported from ',
    '  File "',
    '", line 9',
    'A_B is required',
  ];
  const outputs = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 3 })), {
    maxLength: 30,
    size: 'max',
  });
  await fc.assert(
    fc.asyncProperty(outputs, async (parts) => {
      expect([undefined, 'app/a.js']).toContain((await diagnose(parts.join(''), places, [])).file);
    }),
    { seed: 1, numRuns: 500 },
  );
});
