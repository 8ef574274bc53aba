import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { folder } from '../support/folders.js';
import { api, LAYOUTS, vite } from './layout-inputs.js';
import { planned } from './sources.js';

const services = {
  web: { root: 'frontend' },
  api: { root: 'backend', path: '/api/' },
  mailer: { root: 'backend', type: 'worker', start: 'node worker.js' },
  digest: { root: 'backend', schedule: '0  7 * * *', start: 'node digest.js' },
  cache: { image: 'valkey/valkey:8', type: 'private', port: 6379, volume: '/data' },
};
const app = { ...vite('frontend/'), ...api('backend/'), 'shiponce.json': { services, database: 'postgres' } };
const byName = async (files) => Object.fromEntries((await planned(files)).services.map((each) => [each.name, each]));
const buildOf = ({ recipe, omit }) => ({ recipe, omit });

test('each kind of service is planned from its settings', async () => {
  const plan = await planned(app);
  expect(plan).toMatchObject({
    database: 'postgres',
    warnings: [],
    services: [
      { name: 'web', type: 'web', path: '/', site: {} },
      { name: 'api', type: 'web', path: '/api', start: { label: 'npm run start (in backend)' } },
      { name: 'mailer', type: 'worker' },
      { name: 'digest', type: 'schedule', schedule: { cron: '0 7 * * *', timeZone: 'UTC', timeoutSeconds: 3600 } },
      { name: 'cache', type: 'private', port: 6379, recipe: { type: 'image', image: 'valkey/valkey:8' } },
    ],
  });
  expect(plan.services.map(({ launcher }) => launcher !== undefined)).toEqual([false, true, true, true, true]);
  expect(plan.services.slice(2, 4).map(buildOf)).toEqual(Array(2).fill(buildOf(plan.services[1])));
});

test('without "services", the same keys describe the one service', async () => {
  const settings = { schedule: '*/5 * * * MON', timeZone: 'Asia/Tokyo', timeoutSeconds: 9 };
  expect((await byName({ ...api(''), 'shiponce.json': settings })).web).toMatchObject({
    type: 'schedule',
    schedule: { cron: '*/5 * * * MON', timeZone: 'Asia/Tokyo', timeoutSeconds: 9 },
  });
});

test("a worker takes its folder's build from the shiponce.json there, but not the server's commands", async () => {
  const own = { build: 'make', start: 'serve-api', release: 'migrate', volume: 'data' };
  const { api, mailer } = await byName({ ...app, 'backend/shiponce.json': own });
  expect(buildOf(mailer)).toEqual(buildOf(api));
  expect([api.volume, mailer.volume, mailer.releaseCommand]).toEqual(['data', undefined, undefined]);
});

test("a worker may use its folder's start script, unless that is the API's", async () => {
  const withWorker = (root) => ({
    ...app,
    ...api('bot/'),
    'shiponce.json': { services: { ...services, mailer: { root, type: 'worker' } } },
  });
  expect((await byName(withWorker('bot'))).mailer.start.cwd).toBe('bot');
  await expect(planned(withWorker('backend'))).rejects.toThrow(/mailer is a worker.*"start"/);
});

test('an error names its service', async () => {
  await expect(planned({ ...app, 'backend/package.json': '{' })).rejects.toThrow(/^Service api: backend\/package.json/);
});

test('the launcher runs words as they are, with the PATH of the start command', async () => {
  const [program, ...words] = (await byName(app)).api.launcher.argv;
  const run = (...more) => spawnSync(program, [...words, ...more], { cwd: folder(), encoding: 'utf8' }).stdout;
  expect(run('printf', '%s', '$HOME "; x')).toBe('$HOME "; x');
  expect(run('printenv', 'PATH')).toMatch(/^[^:]*\/node_modules\/\.bin:/);
});

describe('what a build does not get', () => {
  test("is the other services' folders and the settings, and never a shared folder", async () => {
    const { web, api } = await byName({ ...app, 'shared/types.js': '' });
    expect([web.omit, api.omit]).toEqual([
      ['backend', 'frontend/Procfile', 'shiponce.json'],
      ['backend/Procfile', 'frontend', 'shiponce.json'],
    ]);
  });

  test.each([
    ['a relative path', { 'backend/a.js': "static('../frontend/dist')" }],
    ['a joined path', { 'backend/src/a.js': "join(__dirname, '..', '..', 'frontend')" }],
    ['a path from a constant', { 'backend/a.js': "join(TOP, 'frontend', 'dist')" }],
    ['a path in a template', { 'backend/a.js': `read(\`\${top}/frontend/dist\`)` }],
    ['the folder above', { 'backend/a.js': "const top = resolve(__dirname, '..')" }],
    ['an import', { 'backend/a.ts': "import type { A } from '../frontend/src/a'" }],
    ['an alias', { 'backend/tsconfig.json': { compilerOptions: { paths: { '@/*': ['../frontend/*'] } } } }],
    ['a shared file', { 'backend/a.js': "require('../shared/b')", 'shared/b.js': "require('../frontend/c')" }],
    ['a link', { 'backend/public': '-> ../frontend/src' }],
    ['a shell script', { 'backend/build.sh': 'cd ..\ncp -r frontend/src x' }],
    ['a script', { 'backend/package.json': { scripts: { start: 'a', build: 'npm run b', b: 'cp -r ../frontend x' } } }],
    [
      'a local dependency',
      { 'backend/package.json': { scripts: { start: 'a' }, dependencies: { f: 'file:../frontend' } } },
    ],
    [
      'more code than can be searched',
      Object.fromEntries(Array.from({ length: 3001 }, (_, n) => [`backend/${n}.js`, ''])),
    ],
  ])('is not a folder that is reached by %s', async (_, more) => {
    expect((await byName({ ...app, ...more })).api.omit.filter((path) => path.startsWith('frontend'))).toEqual([]);
  });

  test('is still a folder whose name is only in URLs, package names and development scripts', async () => {
    const { web, api: server } = await byName({
      ...vite('client/', { scripts: { dev: 'cd ../api && npm start' } }),
      ...api('api/'),
      'api/db.js': "import { a } from '@prisma/client';\nconst client = a();\n// see ../client",
    });
    expect([web.omit, server.omit]).toEqual([expect.arrayContaining(['api']), expect.arrayContaining(['client'])]);
  });

  test("leaves a workspace's manifests, and members that are depended on", async () => {
    const [files] = LAYOUTS['npm-workspace'];
    expect((await byName(files)).web.omit).toEqual(['apps/api/index.js', 'apps/site/Procfile', 'shiponce.json']);
    for (const more of [
      vite('apps/site/', { json: { dependencies: { api: '*' } } }),
      { 'apps/site/a.ts': "import a from 'api/types'" },
    ]) {
      expect((await byName({ ...files, ...more })).web.omit).not.toContain('apps/api/index.js');
    }
  });

  test('tells a site from a server in one folder', async () => {
    for (const [layout, ofServer] of [
      ['one-package', 'server.js'],
      ['vite-at-the-top', 'server'],
    ]) {
      const { web, api } = await byName(LAYOUTS[layout][0]);
      expect([web.omit, api.omit]).toEqual([expect.arrayContaining([ofServer]), expect.arrayContaining(['src'])]);
    }
  });

  test('is always a server inside a folder that is served', async () => {
    const { web } = await byName({ 'index.html': '<a href="./server/index.js">', ...api('server/') });
    expect(web.omit).toContain('server');
  });

  test('is not the site, for a server whose build script also builds it', async () => {
    const scripts = { build: 'vite build && tsc', start: 'node server.js' };
    const { api } = await byName({ ...LAYOUTS['one-package'][0], ...vite('', { scripts }) });
    expect(api.omit).toEqual(['Procfile', 'shiponce.json']);
  });

  test("does not count towards a custom install's key", async () => {
    const settings = (port) => ({ services: { web: services.web, api: { ...services.api, install: 'make', port } } });
    const keyOf = async (more, port) =>
      (await byName({ ...app, ...more, 'shiponce.json': settings(port) })).api.recipe.dependencies.key;
    expect(await keyOf({ 'frontend/index.html': 'edited' }, 80)).toBe(await keyOf({}));
    expect(await keyOf({ 'backend/a.txt': '' })).not.toBe(await keyOf({}));
  });
});
