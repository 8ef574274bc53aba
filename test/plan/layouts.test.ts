import { describe, expect, test } from 'vitest';
import { api, apiCode, LAYOUTS, vite } from './layout-inputs.js';
import { planned } from './sources.js';

const outline = ({ services }) =>
  services.map(({ name, type, site, root, path, morePaths = [] }) => {
    const what = type === 'web' ? (site ? 'site' : 'server') : type;
    return `${name}: ${what} in ${root || '.'}${path ? ` at ${[path, ...morePaths].join(' ')}` : ''}`;
  });
const express = (root, code, json = {}) =>
  api(root, `const app = require('express')();\n${code}\napp.listen(3001);`, {
    dependencies: { express: '5' },
    ...json,
  });
const ITEMS = "app.get('/api/items', list);";
const halves = ['web: site in frontend at /', 'api: server in backend at /api'];
const warningsOf = async (...args) =>
  (await planned(...args)).warnings.map(({ code, message }) => `${code}: ${message}`);

const MORE = {
  'a back end that serves only uploads and its own public folder': [
    {
      ...vite('frontend/'),
      ...express('backend/', `${ITEMS} app.use(express.static('public'), express.static('uploads'));`),
    },
    halves,
  ],
  'a back end in TypeScript with no start script': [
    {
      ...vite('frontend/'),
      'backend/package.json': { dependencies: { express: '5', tsx: '4' } },
      'backend/src/index.ts': `${ITEMS} app.listen(1)`,
    },
    halves,
  ],
  'Dockerfiles in both halves': [
    {
      ...vite('frontend/'),
      ...api('backend/'),
      'frontend/Dockerfile': 'FROM nginx',
      'backend/Dockerfile': 'FROM node',
    },
    halves,
  ],
  'a back end in another language, with a Dockerfile': [
    { ...vite('frontend/'), 'backend/main.py': '', 'backend/Dockerfile': 'FROM python' },
    halves,
  ],
  "a back end's Dockerfile that is built from the top": [
    {
      ...vite('frontend/'),
      'backend/main.py': '',
      'backend/Dockerfile': 'FROM python\r\nCOPY ./backend/main.py /app\r\n',
    },
    [halves[0], 'api: server in . at /api'],
  ],
  'a site that depends on its API for types': [
    {
      'package.json': { workspaces: ['frontend', 'backend', 'lib'] },
      ...vite('frontend/', { json: { dependencies: { backend: '*', lib: '*' } } }),
      ...api('backend/', apiCode(), { name: 'backend' }),
      'lib/package.json': { name: 'lib', scripts: { start: 'tsc -w' } },
    },
    halves,
  ],
  'Socket.IO': [
    { ...vite('frontend/'), ...express('backend/', ITEMS, { dependencies: { 'socket.io': '4' } }) },
    [halves[0], `${halves[1]} /socket.io`],
  ],
  'Create React App with a proxy': [
    {
      'client/package.json': { proxy: 'http://localhost:5000', dependencies: { 'react-scripts': '5' } },
      'client/src/App.js': "axios.post('/auth/login'); <a href='/about' />",
      ...express('', `${ITEMS} app.use('/auth', auth); app.get('/about', about);`),
    },
    ['web: site in client at /', 'api: server in . at /api /auth'],
  ],
  'Next.js beside an API': [
    { 'web/package.json': { dependencies: { next: '15' } }, ...api('api/') },
    ['web: server in web at /', 'api: server in api at /api'],
  ],
  'Vite at the top, whose start script runs server/': [
    { ...vite('', { scripts: { start: 'node server/index.js' } }), ...api('server/') },
    ['web: site in . at /', 'api: server in server at /api'],
  ],
  'one package with no start script': [
    {
      ...vite('', { json: { dependencies: { express: '5', tsx: '4' } } }),
      'server/index.ts': `${ITEMS} app.listen(1)`,
    },
    ['web: site in . at /', 'api: server in . at /api'],
  ],
  "Replit's template": [
    {
      'package.json': {
        scripts: { build: 'vite build && esbuild server/index.ts --outdir=dist', start: 'node dist/index.js' },
        dependencies: { express: '4', vite: '5', tsx: '4' },
      },
      'vite.config.ts': "export default { root: path.resolve(import.meta.dirname, 'client') }",
      'client/index.html': '',
      'server/index.ts': 'server.listen(5000)',
      'server/vite.ts': "import { createServer } from 'vite';\napp.use(express.static(distPath));",
    },
    ['web: server in . at /'],
  ],
  'a site built into the server': [
    {
      ...vite('client/'),
      'client/vite.config.js': "export default { build: { outDir: '../server/public' } }",
      ...express('server/', "app.use(express.static('public'))"),
    },
    ['web: server in server at /'],
  ],
  'a root script that builds client/': [
    { 'package.json': { scripts: { build: 'cd client && npm run build' } }, ...vite('client/') },
    ['web: site in . at /'],
  ],
  'both halves below "root"': [
    { 'shiponce.json': { root: 'app' }, ...vite('app/client/'), ...api('app/server/') },
    ['web: site in app/client at /', 'api: server in app/server at /api'],
  ],
  'a Procfile': [
    { Procfile: 'web: node a.js\r\nrelease: node m.js\r\nworker: node w.js\r\nLow_Priority: node l.js\r\n' },
    ['web: server in . at /', 'worker: worker in .', 'low-priority: worker in .'],
  ],
  'a Procfile beside a Dockerfile': [
    { Dockerfile: 'FROM x\nCMD y', Procfile: 'web: a\nrelease: b\nclock: c' },
    ['web: server in . at /', 'clock: worker in .'],
  ],
  "a back end's Procfile": [
    { ...vite('frontend/'), ...api('backend/'), 'backend/Procfile': 'mailer: node mail.js' },
    [...halves, 'mailer: worker in backend'],
  ],
  'a bot': [{ ...api('', 'login()'), Procfile: 'worker: node index.js' }, ['worker: worker in .']],
};

describe('with no settings', () => {
  test.each(Object.entries({ ...LAYOUTS, ...MORE }))('%s', async (_, [files, expected]) => {
    const plan = await planned(files);
    expect([outline(plan), plan.warnings]).toEqual([expected, []]);

    const printed = plan.notes.find((note) => note.includes('would say the same'))?.replace(/.*\n/, '');
    if (expected.length > 1) expect(printed).toBeDefined();
    if (printed) expect((await planned({ ...files, 'shiponce.json': printed })).services).toEqual(plan.services);
  });

  test("a Procfile's release command runs once, in the image too", async () => {
    for (const more of [{}, { Dockerfile: 'FROM x\nCMD y' }]) {
      const { services } = await planned({ Procfile: 'worker: w\nweb: a\nrelease: b', ...more });
      expect(services.map(({ start, releaseCommand }) => [start.label, releaseCommand?.label])).toEqual([
        ['a', 'b'],
        ['w', undefined],
      ]);
    }
  });

  test("a lone web line does not replace a Dockerfile's own command", async () => {
    const startOf = async (Dockerfile) => (await planned({ Dockerfile, Procfile: 'web: a' })).services[0].start?.label;
    expect([await startOf('FROM x\nCMD y'), await startOf('FROM x\nCMD y\nFROM z')]).toEqual([undefined, 'a']);
  });

  test('a package that a script enters is installed, unless the script does that', async () => {
    const recipeOf = async (build) =>
      (await planned({ 'package.json': { scripts: { build } }, ...vite('client/') })).services[0].recipe;
    for (const build of [
      'cd client && npm run build',
      'npm --prefix client run build',
      '(cd ./client; npx vite build)',
    ]) {
      expect(await recipeOf(build)).toMatchObject({
        dependencies: { files: expect.arrayContaining(['client/package.json']) },
        outputs: expect.arrayContaining(['client/dist']),
      });
    }
    expect((await recipeOf('cd client && npm ci && npm run build')).dependencies).toBeNull();
  });
});

describe('a part that is not run is named', () => {
  const unknown = { 'backend/Api.csproj': '' };
  test.each([
    [{ ...vite(), ...unknown }, /part_not_run: backend\/ holds a back end .*Dockerfile/],
    [{ ...vite('frontend/'), ...api('backend/'), ...vite('admin/') }, /part_not_run: admin\/ holds a front end/],
    [{ ...api(''), ...api('payments/') }, /part_not_run: payments\/ holds a back end/],
    [{ ...vite('client/'), ...express('', "app.get('/', (q, s) => s.render('home'))") }, /client\/ holds a front end/],
    [{ ...vite(), ...api('server/'), 'shiponce.json': { spa: true } }, /describes one service.*"services"/],
    [{ ...vite('frontend/'), ...api('backend/'), 'shiponce.json': { root: 'frontend' } }, /backend\/ holds a back end/],
    [{ ...vite(), 'server/index.ts': apiCode() }, /server\/index.ts is a server that is not run/],
    [api('', apiCode(), { scripts: { start: 'node index.js', worker: 'node jobs/index.js' } }), /runs jobs\/index.js/],
    [
      {
        'package.json': { workspaces: ['client', 'server'] },
        ...vite('client/', { json: { dependencies: { server: '*' } } }),
        'server/package.json': { name: 'server', dependencies: { hono: '4' } },
      },
      /server\/ holds an app that is not published/,
    ],
    [{ Procfile: 'web: a\nconsole: b' }, /"console" line of Procfile is not run/],
    [{ Procfile: 'web: a\nmail: ./m', 'shiponce.json': { services: { web: {} } } }, /"mail" line of Procfile/],
  ])('warning %#', async (files, message) => {
    expect(await warningsOf(files)).toEqual([expect.stringMatching(message)]);
  });

  test.each([
    [{ ...vite('frontend/'), ...unknown }, /back end in backend\/ cannot be run.*Dockerfile/],
    [{ ...vite('frontend/'), 'backend/package.json': { dependencies: { express: '5' } } }, /backend\/ cannot.*"start"/],
    [{ ...vite('shop/'), ...vite('admin/'), ...api('api/') }, /several apps: admin, api, shop.*"services"/],
    [{ ...vite('client/'), ...api('apps/api/'), 'shiponce.json': { volume: 'data' } }, /describes one service/],
    [{ Procfile: 'web: a\n1st: b' }, /"1st" cannot name a service/],
  ])('refusal %#', async (files, message) => {
    await expect(planned(files)).rejects.toThrow(message);
  });

  test('examples and a worker that the start script runs are not', async () => {
    const scripts = { start: 'concurrently "node index.js" "npm:worker"', worker: 'node mail.js' };
    expect(await warningsOf({ ...api('', apiCode(), { scripts }), ...api('examples/') })).toEqual([]);
  });
});

describe('what the page will not reach', () => {
  const app = (page, routes = ITEMS, config = '') => ({
    ...vite('frontend/', { config }),
    'frontend/src/api.js': page,
    ...express('backend/', routes),
  });

  test('an address on localhost', async () => {
    expect(await warningsOf(app("fetch('http://localhost:3001/api/items')"))).toEqual([
      expect.stringMatching(/calls_localhost: frontend\/src\/api.js calls http:\/\/localhost:3001/),
    ]);
    const fallback = app("const api = import.meta.env.VITE_API || 'http://localhost:3001'");
    expect(await warningsOf(fallback)).toEqual([expect.stringContaining('Set VITE_API')]);
    expect(await warningsOf(fallback, { envNames: ['VITE_API'] })).toEqual([]);
    expect(await warningsOf(app("const api = import.meta.env.DEV ? 'http://localhost:3001' : ''"))).toEqual([]);
  });

  test('routes outside the prefix, unless the proxy strips it', async () => {
    const routes = "app.get('/items', list);";
    expect(await warningsOf(app('', routes))).toEqual([expect.stringMatching(/api_routes_outside_path: .*\/items/)]);
    const strips = "{ '/api': { target: 'http://localhost:3001', rewrite: (p) => p.replace(/^\\/api/, '') } }";
    const plan = await planned(app('', routes, strips));
    expect([plan.services[1].stripPath, plan.warnings]).toEqual([true, []]);
    expect(await warningsOf(app('', ITEMS, strips.replace("''", "'/v1'")))).toEqual([
      expect.stringContaining('proxy_rewrite_ignored'),
    ]);
  });
});
