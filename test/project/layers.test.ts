import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

/** A folder imports only from those after it. */
const LAYERS = [
  'cli',
  'server',
  'api',
  'mcp',
  'operations',
  'orchestrator',
  'gateway',
  'builders',
  'notifications',
  'certificates',
  'domains',
  'runtimes',
  'index.ts',
  'accounts',
  'publishing',
  'sources',
  'routes',
  'secrets',
  'logs',
  'database',
  'folder',
  'react',
  'client',
  'config',
  'errors',
  'contract',
];

const layerOf = (path) => path.split('/')[0];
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
  expect(readdirSync('src').sort()).toEqual(LAYERS.toSorted());
});

test('imports point one way', () => {
  const upward = imports.filter(
    ({ file, target }) => target && LAYERS.indexOf(layerOf(target)) < LAYERS.indexOf(layerOf(file)),
  );
  expect(upward).toEqual([]);
});

test('the claim knows no HTTP, container or mail code', () => {
  const used = imports.filter(
    ({ file, target }) => layerOf(file) === 'publishing' && !target?.startsWith('publishing/'),
  );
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
    'routes',
    'secrets',
    'zod',
  ]);
});
