// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are apps' source code
import { describe, expect, test } from 'vitest';
import { detected, planned, serverSaying } from './sources.js';

const vite = (more = {}, json = {}) => ({
  'package.json': { scripts: { build: 'vite build' }, devDependencies: { vite: '6' }, ...json },
  'index.html': '<script type="module" src="/main.js"></script>',
  ...more,
});
const express = (more = {}) => ({
  'package.json': { scripts: { build: 'tsc', start: 'node server.js' }, dependencies: { express: '5' } },
  'server.js': serverSaying('1'),
  ...more,
});
const labels = ({ recipe }) => recipe.build.map(({ label }) => label);
const warningsOf = async (files, options?) => (await planned(files, options)).warnings;

describe('frameworks', () => {
  const start = (config) => ({
    'package.json': { scripts: { build: 'vite build' }, dependencies: { '@tanstack/react-start': '1', vite: '7' } },
    'vite.config.ts': config,
  });

  test.each(['@tanstack/react-start/plugin/vite', '@lovable.dev/vite-tanstack-config'])(
    'TanStack Start through %s is a server, built for Node',
    async (plugin) => {
      const service = await detected(start(`import { x } from '${plugin}';`));
      expect(service.site).toBeUndefined();
      expect(service.recipe.build[0].env.NITRO_PRESET).toBe('node-server');
    },
  );

  test('TanStack Start is a site once its plugin is gone, and is refused when it is pinned to another host', async () => {
    expect((await detected({ ...start('export default {}'), 'index.html': '' })).site).toBeDefined();
    const pinned = start(`import '@tanstack/react-start/plugin/vite'; nitro({ preset: 'vercel' })`);
    await expect(planned(pinned)).rejects.toThrow(/preset "vercel".*node-server/);
  });

  const expo = (scripts, more = { 'react-native-web': '0.20' }) => ({
    'package.json': { main: 'index.js', scripts, dependencies: { expo: '53', ...more } },
  });
  test.each([
    [{ dev: 'expo start', 'build:web': 'expo export --platform web --output-dir site' }, 'site'],
    [{ start: 'expo start --dev-client' }, 'dist'],
    [{ build: 'eas build', ios: 'expo export --platform ios' }, 'dist'],
  ])('Expo with the scripts %j is exported for the web', async (scripts, output) => {
    const service = await detected(expo(scripts));
    expect(labels(service)).toEqual([expect.stringMatching(/^expo export --platform web/)]);
    expect(service.recipe.outputs[0]).toBe(output);
  });

  test('Expo for phones alone is told what to install', async () => {
    await expect(planned(expo({ start: 'expo start' }, {}))).rejects.toThrow(/only for phones.*react-native-web/);
  });

  test.each(['next', 'astro', 'nuxt', 'react-scripts'])('a stray %s gives way to what the build runs', async (name) => {
    const service = await detected(vite({}, { dependencies: { [name]: '1' } }));
    expect([service.site, service.recipe.outputs[0]]).toEqual([{}, 'dist']);
  });

  test('a server of its own is not taken to read PORT because Next.js does', async () => {
    const app = (start, more = {}) => ({
      'package.json': { scripts: { build: 'next build', start }, dependencies: { next: '15' } },
      ...more,
    });
    expect((await detected(app('next start'))).readsPort).toBe(true);
    const fixed = { 'server.js': `require('http').createServer().listen(5000)` };
    expect((await detected(app('node server.js', fixed))).readsPort).toBe(false);
  });
});

test('a build script that would run itself without end is refused', async () => {
  const files = vite({ 'client/main.js': '' }, { scripts: { build: 'cd client && npm install && npm run build' } });
  await expect(planned(files)).rejects.toThrow(/runs itself without end, since client\/ has no package\.json/);
  await expect(
    planned({ ...files, 'client/package.json': { scripts: { build: 'vite build' } } }),
  ).resolves.toBeDefined();
});

describe('the version of Node', () => {
  test.each([
    [{ '.nvmrc': '\ufeff# ours\r\nv22.3.0\r\n' }, {}, 'node:22'],
    [{ '.nvmrc': 'lts/iron' }, { engines: { node: '>=18' } }, 'node:20'],
    [{ '.nvmrc': 'lts/*' }, { engines: { node: '22.x' } }, 'node:22'],
    [{ '.node-version': '18' }, {}, 'node:18'],
    [{ '.tool-versions': 'python 3.12\nnodejs 20.11.0' }, {}, 'node:20'],
    [{ 'mise.toml': '[tools]\nnode = "22"' }, {}, 'node:22'],
    [{ 'netlify.toml': '[build.environment]\nNODE_VERSION = 20' }, {}, 'node:20'],
    [{ '.replit': 'modules = ["web", "nodejs-20:v8"]' }, {}, 'node:20'],
    [{}, { volta: { node: '22.1.0' } }, 'node:22'],
    [{}, { devEngines: { runtime: [{ name: 'node', version: '^20' }] } }, 'node:20'],
    [{}, { engines: { node: '>=18' } }, 'node:24'],
  ])('%j and %j give %s', async (files, json, image) => {
    expect((await detected(vite(files, json))).recipe.toolchain.build.image).toBe(image);
  });

  test('one that is no version is named', async () => {
    expect((await planned(vite({ '.nvmrc': 'iojs' }))).notes.join()).toContain('.nvmrc asks for Node "iojs"');
  });
});

describe("other hosts' files", () => {
  test('netlify.toml gives the folder, the command, the output and variables', async () => {
    const service = await detected({
      'netlify.toml': `\ufeff[build]\r\nbase = "site"\r\ncommand = "npm ci && npm run make"\r\npublish = "www/"\r\nenvironment = { MODE = "x" }`,
      'site/package.json': { scripts: { make: 'node make.js' } },
    });
    expect(service).toMatchObject({
      root: 'site',
      recipe: { outputs: ['site/www'], build: [{ label: 'npm run make (in site)', env: { MODE: 'x' } }] },
    });
  });

  test('shiponce.json comes first, and an output folder that may be stale is only one more place to look', async () => {
    const vercel = {
      'vercel.json': {
        buildCommand: 'vite build --mode live',
        outputDirectory: 'old',
        installCommand: 'npm i --force',
      },
    };
    const service = await detected(vite(vercel));
    expect(labels(service)).toEqual(['vite build --mode live']);
    expect(service.recipe.outputs.slice(0, 2)).toEqual(['old', 'dist']);
    expect(service.recipe.dependencies.files).toEqual(['package.json']);
    expect(labels(await detected(vite({ ...vercel, 'shiponce.json': { build: 'mine' } })))).toEqual(['mine']);
  });

  test('a host of sites does not turn a server into one', async () => {
    const service = await detected(express({ 'netlify.toml': '[build]\ncommand = "vite build"\npublish = "dist"' }));
    expect([service.site, labels(service)]).toEqual([undefined, ['tsc']]);
  });

  test('plain files are served from the folder that a host names, unless it holds a placeholder', async () => {
    const files = { 'index.html': 'top', 'firebase.json': { hosting: { public: 'www' } } };
    expect((await detected({ ...files, 'www/index.html': 'site' })).recipe.folder).toBe('www');
    expect((await detected({ ...files, 'www/index.html': 'Welcome to Firebase Hosting' })).recipe.folder).toBe('');
  });

  test.each([
    ['.replit', '[deployment]\nbuild = ["sh", "-c", "tsc && cp a b"]\nrun = ["node", "my app.js"]', `node 'my app.js'`],
    [
      'railway.json',
      { build: { buildCommand: 'tsc && cp a b' }, deploy: { startCommand: 'node other.js' } },
      'node other.js',
    ],
  ])('%s gives the commands of a server', async (name, content, start) => {
    const service = await detected(express({ [name]: content }));
    expect([labels(service), service.start.label]).toEqual([['tsc && cp a b'], start]);
  });

  test.each(['npm run dev', 'npm run start'])(
    'a development server or a lost script in .replit is not run: %s',
    async (run) => {
      const files = vite(
        { '.replit': `[deployment]\nrun = "${run}"` },
        { scripts: { dev: 'vite', build: 'vite build' } },
      );
      expect((await detected(files)).site).toBeDefined();
    },
  );

  test.each([
    ['.replit', '[nix]\npackages = ["ffmpeg"]', /\.replit: the Nix packages ffmpeg/],
    ['railway.toml', '[deploy]\npreDeployCommand = "x"', /preDeployCommand \(set "release"/],
    ['vercel.json', '{ "buildCommand": ', /vercel\.json.*cannot be read/],
  ])('what is not honoured of %s is named', async (name, content, message) => {
    expect(await warningsOf(express({ [name]: content }))).toEqual([
      { code: 'settings_not_applied', message: expect.stringMatching(message) },
    ]);
  });
});

describe('public variables', () => {
  const main = {
    'main.js': 'use(import.meta.env.VITE_KEY, import.meta.env.VITE_SPARE ?? 1);\n// import.meta.env.VITE_OLD',
  };

  test('one that is read and has no value is named', async () => {
    expect(await warningsOf(vite(main))).toEqual([
      { code: 'variable_unset', message: expect.stringContaining('reads VITE_KEY (in main.js), which') },
    ]);
    expect(await warningsOf(vite(main), { envNames: ['VITE_KEY'] })).toEqual([]);
    expect(await warningsOf(vite({ ...main, '.env.production': 'VITE_KEY=1' }))).toEqual([]);
  });

  test.each([
    ['', '${url}/api/items', ''],
    ['', '${url}/items', '/api'],
    ['REACT_APP_BACKEND_URL=https://x.preview.emergentagent.com', '${url}/api/items', ''],
    ['REACT_APP_BACKEND_URL=http://localhost:8001/api', '${url}/items', '/api'],
    ['REACT_APP_BACKEND_URL=https://api.example.com', '${url}/api/items', undefined],
  ])("the address of the app's own API, given %j and %s, is %j", async (env, call, value) => {
    const { services } = await planned({
      'frontend/package.json': { scripts: { build: 'craco build' }, dependencies: { 'react-scripts': '5' } },
      'frontend/public/index.html': '',
      'frontend/.env': env,
      'frontend/src/App.js': `const url = process.env.REACT_APP_BACKEND_URL; fetch(\`${call}\`)`,
      'backend/package.json': { scripts: { start: 'node server.js' }, dependencies: { express: '5' } },
      'backend/server.js': `const app = require('express')(); app.get('/api/items'); app.listen(process.env.PORT)`,
    });
    expect(services[0].recipe.build[0].env.REACT_APP_BACKEND_URL).toBe(value);
  });
});
