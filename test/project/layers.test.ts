import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

/** A folder imports only from those after it. */
const LAYERS = [
  'clients/cli',
  'server',
  'api',
  'clients/mcp',
  'doctor',
  'metrics',
  'backup',
  'deploy',
  'runs',
  'supervise',
  'gateway',
  'watch',
  'build',
  'sites',
  'notifications',
  'certificates',
  'domains',
  'data',
  'runtimes',
  'plan',
  'index.ts',
  'identity',
  'claim',
  'projects',
  'sources',
  'routing',
  'releases',
  'secrets',
  'logs',
  'database',
  'clients/folder',
  'clients/react',
  'clients/sdk',
  'files',
  'config',
  'errors',
  'contract',
];

const layerOf = (path) => /^(clients\/)?[^/]+/.exec(path)[0];
const imports = readdirSync('src', { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) =>
    ts.preProcessFile(readFileSync(`src/${file}`, 'utf8')).importedFiles.map(({ fileName }) => ({
      file,
      target: fileName.startsWith('.') ? posix.join(posix.dirname(file), fileName) : undefined,
      fileName,
    })),
  );

test('every folder has its place in the order', () => {
  expect(imports.filter(({ file }) => !LAYERS.includes(layerOf(file)))).toEqual([]);
});

test('imports point one way', () => {
  const upward = imports.filter(
    ({ file, target }) => target && LAYERS.indexOf(layerOf(target)) < LAYERS.indexOf(layerOf(file)),
  );
  expect(upward).toEqual([]);
});

test('the claim knows no HTTP, container or mail code', () => {
  const own = (path) => /^(claim|projects)\//.test(path);
  const used = imports.filter(({ file, target }) => own(file) && !own(target ?? ''));
  const outside = new Set(used.map(({ target, fileName }) => (target ? layerOf(target) : fileName)));
  expect([...outside].sort()).toEqual([
    '@sindresorhus/slugify',
    'contract',
    'database',
    'errors',
    'kysely',
    'logs',
    'node:crypto',
    'node:timers/promises',
    'releases',
    'routing',
    'secrets',
    'zod',
  ]);
});
