import { join } from 'node:path';
import { execa } from 'execa';
import { build } from 'vite';
import { expect, test } from 'vitest';
import { hideParentPackages } from '../../../src/runtimes/process/parent-packages.js';
import { folder } from '../../support/folders.js';

test('a package above the data folder is absent to Node and to a bundler, and an optional require of it builds', async () => {
  const top = folder({
    'node_modules/above/index.js': 'module.exports = "found"',
    'data/app/optional.cjs': `try { module.exports = require('above'); } catch (error) { module.exports = error.code; }`,
    'data/app/main.mjs': `import result from './optional.cjs'; console.log(result);`,
    'data/app/forgot.mjs': `import 'above';`,
  });
  await hideParentPackages(join(top, 'data'));
  const root = join(top, 'data/app');
  const bundle = (ssr) => build({ root, logLevel: 'silent', build: { ssr } });
  const run = async (...args) => (await execa('node', args, { cwd: root, reject: false, all: true })).all;

  await bundle('main.mjs');
  expect(await run('dist/main.mjs')).toBe('MODULE_NOT_FOUND');
  expect(await run('-p', `require.resolve('above')`)).toContain('is-not-in-your-package-json');
  await expect(bundle('forgot.mjs')).rejects.toThrow('above');
});
