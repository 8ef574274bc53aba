import { describe, expect, test } from 'vitest';
import { nodeToolchain } from '../../src/plan/languages/toolchains.js';
import { detected, serverSaying } from './sources.js';

const page = { 'index.html': '<h1>Hi</h1>' };
const server = serverSaying('1');
const app = (dependency, scripts = {}, files = {}) => ({
  'package.json': { scripts, dependencies: Object.fromEntries(dependency.split(' ').map((name) => [name, '^2.0.0'])) },
  ...files,
});
const lastLine = (command) =>
  command.argv
    .at(-1)
    .match(/exec .*/g)
    .at(-1);

describe('plain files, served with no runtime', () => {
  test.each([
    ['index.html', page, ''],
    ['a public folder', { 'public/index.html': '' }, 'public'],
    [
      'a package.json of tools',
      { ...page, 'package.json': { devDependencies: { prettier: '3' }, scripts: { prepare: 'husky' } } },
      '',
    ],
    ['a bundle that the page loads', { 'index.html': '<script src="./main.js?v=2">', 'main.js': server }, ''],
    ['a browser script called app.js', { ...page, 'app.js': 'history.listen(() => {})' }, ''],
    [
      'a start script that only serves files',
      app('serve', { start: 'serve -s site -l 3000' }, { 'site/index.html': '' }),
      'site',
    ],
    ['output set, with no index.html', { 'a.txt': '', 'shiponce.json': { output: '.' } }, ''],
    [
      'output set beside a Dockerfile',
      { 'web/a.html': '', Dockerfile: '', 'shiponce.json': { output: '.\\web\\' } },
      'web',
    ],
    ['a root that is a link', { 'v2/index.html': '', current: '-> v2', 'shiponce.json': { root: 'current' } }, 'v2'],
  ])('%s', async (_, files, site) => {
    expect((await detected(files)).recipe).toEqual({ type: 'files', folder: site });
  });
});

describe('sites that are built', () => {
  test.each([
    ['Vite', app('vite', { build: 'vite build', start: 'vite preview' }, page), 'dist'],
    ['Vite with no build script', app('vite', {}, page), 'dist'],
    [
      'Vite with its own folders',
      app(
        'vite',
        { build: 'x' },
        { 'vite.config.ts': "// outDir: 'no'\n{ root: 'src', build: { outDir: '../www' } }" },
      ),
      'www',
    ],
    [
      'Vite, started through another script',
      app('vite', { build: 'x', start: 'npm run dev', dev: 'cross-env A=1 vite' }),
      'dist',
    ],
    [
      'Create React App',
      app('react-scripts', { start: 'react-scripts start', build: 'x' }, { 'public/index.html': '' }),
      'build',
    ],
    ['Astro', app('astro', { start: 'astro dev', build: 'astro build' }), 'dist'],
    ['a Next.js export', app('next', { start: 'next start' }, { 'next.config.mjs': "{ output: 'export' }" }), 'out'],
    ['nuxt generate', app('nuxt', { build: 'nuxt generate' }), '.output/public'],
    [
      'SvelteKit, static',
      app('@sveltejs/kit vite', {}, { 'svelte.config.js': "from '@sveltejs/adapter-static'" }),
      'build',
    ],
    [
      'Angular',
      app('@angular/cli', { start: 'ng serve' }, { 'angular.json': { projects: { shop: {} } } }),
      'dist/shop/browser',
    ],
    ['a subfolder', { 'web/package.json': { scripts: { build: 'x' } }, 'shiponce.json': { root: 'web' } }, 'web/dist'],
  ])('%s', async (_, files, output) => {
    const { recipe, start } = await detected(files);
    expect([recipe.outputs[0], start]).toEqual([output, undefined]);
    expect(recipe.build).not.toEqual([]);
  });

  test("the app's own folder is a candidate only if it holds no server", async () => {
    const files = app('tailwindcss', { build: 'tailwindcss' }, page);
    expect((await detected(files)).recipe.outputs).toContain('');
    expect((await detected({ ...files, 'app.py': '' })).recipe.outputs).not.toContain('');
  });

  test("a bundler's source page is never a candidate", async () => {
    expect((await detected(app('vite', { build: 'vite build' }, page))).recipe.outputs).toEqual(['dist', 'build']);
  });
});

describe('servers', () => {
  test.each([
    ['a start script beside index.html', app('express', { start: 'node main.js' }, page), 'node main.js'],
    [
      'Vite with a server',
      app('vite express', { build: 'vite build', start: 'node dist/s.js' }, page),
      'node dist/s.js',
    ],
    ['server.js with no package.json', { ...page, 'server.js': server }, 'node server.js'],
    [
      'a file of any name that listens',
      app('express', {}, { ...page, 'my chat.js': 'app.listen(80)' }),
      "node 'my chat.js'",
    ],
    [
      'a compiled main',
      { 'package.json': { main: 'dist/a.js', scripts: { build: 'tsc' }, dependencies: { koa: '2' } } },
      'node dist/a.js',
    ],
    [
      'a Procfile from Windows',
      app('x', { start: 'no' }, { Procfile: '\ufeffweb: node w.js\r\n# worker: no\r\n' }),
      'node w.js',
    ],
    [
      'settings over a Procfile',
      { Procfile: 'web: no', 'shiponce.json': '\ufeff{\r\n"start": "node s.js"}\r\n' },
      'node s.js',
    ],
    ['Next.js whose start is for development', app('next', { start: 'next dev' }), 'next start'],
    ['Nuxt', app('nuxt vite', { build: 'nuxt build' }), 'node .output/server/index.mjs'],
    [
      'Astro with the Node adapter',
      app('astro', {}, { 'astro.config.mjs': "from '@astrojs/node'" }),
      'node dist/server/entry.mjs',
    ],
    [
      'SvelteKit',
      app('@sveltejs/kit vite', {}, { 'svelte.config.js': "from '@sveltejs/adapter-auto'" }),
      'node build/index.js',
    ],
    ['NestJS', app('@nestjs/core', { start: 'nest start', 'start:prod': 'node dist/main' }), 'node dist/main'],
  ])('%s', async (_, files, command) => {
    const { recipe, start } = await detected(files);
    expect([lastLine(start), recipe.outputs]).toEqual([`exec ${command}`, undefined]);
  });

  test('one with no dependencies has nothing to install or build', async () => {
    const { recipe } = await detected({ 'package.json': { scripts: { start: 'node a.js' } }, 'yarn.lock': '' });
    expect(recipe).toEqual({ type: 'steps', toolchain: nodeToolchain(), dependencies: null, build: [] });
  });

  test('a Dockerfile wins, unless settings turn it off', async () => {
    const files = app('express', { start: 'node a.js' }, { Dockerfile: 'FROM x' });
    expect((await detected(files)).recipe).toEqual({ type: 'dockerfile', context: '', dockerfile: 'Dockerfile' });
    expect((await detected({ ...files, 'shiponce.json': { dockerfile: false } })).recipe.type).toBe('steps');
  });
});

describe('what cannot be published is told why', () => {
  const workspace = {
    'package.json': { workspaces: ['apps/*'] },
    'apps/a/package.json': { scripts: { start: 'x' } },
    'apps/b/package.json': { dependencies: { next: '15' } },
  };
  test.each([
    [{ 'notes.txt': '' }, /no index.html, package.json or Dockerfile/],
    [{ 'Index.HTML': '' }, /Index.HTML: rename/],
    [{ 'client/package.json': {}, 'server/package.json': {} }, /client\/package.json, server\/package.json.*"root"/],
    [{ ...page, Procfile: [...'web: x'].join('\0') }, /Procfile is not valid.*UTF-8/],
    [{ 'package.json': { scripts: { start: 'x\0' } } }, /scripts.start: must not hold a NUL/],
    [{ 'package.json': {} }, /no "start" or "build" script/],
    [app('express', {}, page), /depends on express.*"start"/],
    [{ ...page, 'app.py': '' }, /app.py belongs to a server/],
    [{ ...page, 'server.js': 'serve(handler)' }, /server.js belongs to a server/],
    [{ ...page, 'config.ru': '' }, /config.ru belongs to a server/],
    [{ ...page, 'backend/package.json': {} }, /backend\/package.json belongs to a server/],
    [workspace, /several apps: apps\/a, apps\/b/],
    [{ ...page, 'shiponce.json': { output: 'dist' } }, /dist\/, which was not uploaded/],
    [{ ...page, 'shiponce.json': { root: 'web' } }, /"root" is web/],
    [{ 'package.json': '{ "name": "a", }' }, /package.json is not valid/],
    [
      { 'package.json': { scripts: { start: 'x' }, dependencies: { a: 'file:../a' } } },
      /a is at ..\/a, which was not uploaded/,
    ],
    [{ 'package.json': { scripts: { start: 'x' }, packageManager: 'pnpm@1; id' } }, /packageManager must be/],
    [{ 'package.json': { scripts: { start: 'x'.repeat(40_000) } } }, /too long/],
    [{ 'package.json': { workspaces: ['*a*a*a*a*a*b'] } }, /too complex/],
    [app('@sveltejs/kit', {}, { 'svelte.config.js': "'@sveltejs/adapter-vercel'" }), /adapter-vercel.*adapter-node/],
  ])('case %#', async (files, message) => {
    await expect(detected(files)).rejects.toMatchObject({
      name: 'ShiponceError',
      message: expect.stringMatching(message),
    });
  });
});

describe('dependencies', () => {
  const json = {
    version: '1.0.0',
    scripts: { start: 'node a.js', postinstall: 'node gen.js' },
    dependencies: { a: '1' },
  };
  const recipeOf = async (files, fields) =>
    (await detected({ 'package.json': { ...json, ...fields }, ...files })).recipe;

  test.each([
    [{}, {}, 'npm install'],
    [{ 'pnpm-lock.yaml': "lockfileVersion: '6.0'" }, {}, 'fetch pnpm@8'],
    [{ 'pnpm-lock.yaml': "\ufefflockfileVersion: '9.0'\r\n", 'package-lock.json': '' }, {}, 'fetch pnpm@10'],
    [{ 'yarn.lock': '# yarn lockfile v1' }, {}, 'fetch yarn@1'],
    [{ 'yarn.lock': '__metadata:\r\n  version: 8' }, {}, 'fetch @yarnpkg/cli-dist@4'],
    [{ 'bun.lockb': '', 'package-lock.json': '' }, {}, 'npm install'],
    [{ 'yarn.lock': '' }, { packageManager: 'pnpm@9.1.0+sha512.abc' }, 'fetch pnpm@9.1.0'],
    [{ 'pnpm-lock.yaml': '' }, { packageManager: 'npm@10.0.0' }, 'npm install'],
  ])('%j with %j: %s', async (files, fields, step) => {
    expect((await recipeOf(files, fields)).dependencies.steps[1].label).toMatch(new RegExp(`^${step}`));
  });

  test('the key follows what the install reads, and nothing else', async () => {
    const keyOf = async (...args) => (await recipeOf(...args)).dependencies.key;
    const key = await keyOf({});
    expect(await keyOf({ 'a.js': 'edited' }, { version: '2.0.0', scripts: { start: 'node b.js' } })).toBe(key);
    for (const file of ['package-lock.json', '.npmrc', 'patches/a.patch', 'prisma/schema.prisma']) {
      expect(await keyOf({ [file]: 'x' })).not.toBe(key);
    }
    expect(await keyOf({}, { dependencies: { a: '2' } })).not.toBe(key);
    const local = { dependencies: { a: 'file:vendor/a' } };
    expect(await keyOf({ 'vendor/a/lib/x.js': '1' }, local)).not.toBe(await keyOf({ 'vendor/a/lib/x.js': '2' }, local));
  });

  test("the app's own install script runs with the build, when its source is there", async () => {
    expect((await recipeOf({})).build.map(({ label }) => label)).toEqual(['node gen.js']);
  });

  test('a dependency that is a tarball adds no build step', async () => {
    const recipe = await recipeOf({ 'a.tgz': '' }, { scripts: { start: 'x' }, dependencies: { a: 'file:a.tgz' } });
    expect([recipe.dependencies.files, recipe.build]).toEqual([['a.tgz', 'package.json'], []]);
  });

  test('a workspace installs at its root, and builds what the app needs first', async () => {
    const { recipe } = await detected({
      'package.json': {},
      'pnpm-workspace.yaml': "\ufeffpackages:\r\n  - 'apps/*'\r\n  - libs/**\r\n  - '!libs/old'\r\n",
      'apps/web/package.json': { scripts: { build: 'x', start: 'x' }, dependencies: { ui: 'workspace:*' } },
      'libs/ui/package.json': { name: 'ui', scripts: { build: 'x' }, dependencies: { text: '*' } },
      'libs/deep/text/package.json': { name: 'text', scripts: { build: 'x' } },
      'libs/unused/package.json': { name: 'unused', scripts: { build: 'x' } },
      'libs/old/package.json': 'not even JSON',
    });
    expect(recipe.dependencies.steps.at(-1)).toMatchObject({ cwd: '', label: expect.stringMatching(/^pnpm install/) });
    expect(recipe.build.map(({ cwd }) => cwd)).toEqual(['libs/deep/text', 'libs/ui', 'apps/web']);
  });
});
