import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { tarOf } from '../support/archives.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';
import { asText, serverSaying } from './sources.js';

const server = sharedServer();

async function live(project, files, binaries = {}) {
  const deployment = await server.deploy(project, { ...asText(files), ...binaries });
  const log = (await server.api('GET', `/v1/deployments/${deployment.id}/logs`)).body;
  expect(deployment.error, log).toBeNull();
  return { ...deployment, log, text: (await visit(deployment.url)).text };
}

async function tarball(json) {
  const tar = await tarOf([{ path: 'package/package.json', body: JSON.stringify({ version: '1.0.0', ...json }) }]);
  return { base64: gzipSync(tar).toString('base64') };
}

describe('installs', () => {
  const addon = () =>
    tarball({ name: 'addon', scripts: { postinstall: `echo "module.exports = 'built'" > index.js` } });
  const needsAddon = (json) => ({
    'package.json': { dependencies: { addon: 'file:./addon.tgz' }, ...json },
    'server.js': serverSaying(`require('fs').existsSync('node_modules/addon/index.js') && require('addon')`),
  });

  test.each(['npm', 'pnpm@10', 'pnpm@10.0.0', 'yarn@4', 'bun@1'])(
    "%s runs dependencies' install scripts",
    async (packageManager) => {
      const project = packageManager.replace(/\W/g, '-');
      expect((await live(project, needsAddon({ packageManager }), { 'addon.tgz': await addon() })).text).toBe('built');
    },
  );

  test("an app's own list of the scripts that may run is kept", async () => {
    const files = needsAddon({ packageManager: 'pnpm@10', pnpm: { onlyBuiltDependencies: ['other'] } });
    expect((await live('listed', files, { 'addon.tgz': await addon() })).text).toBe('false');
  });

  test("a conflict among peers, and a lockfile of the builder's own mirror, install what is locked", async () => {
    const ms = { version: '2.1.1', resolved: 'http://package-firewall.replit.local/npm/ms/-/ms-2.1.1.tgz' };
    const dependencies = { ms: '^2.1.0', picky: 'file:./picky.tgz' };
    const files = {
      'package.json': { dependencies },
      'package-lock.json': { lockfileVersion: 3, packages: { '': { dependencies }, 'node_modules/ms': ms } },
      'server.js': serverSaying(`require('ms/package.json').version`),
    };
    const picky = await tarball({ name: 'picky', peerDependencies: { ms: '1' } });
    expect((await live('peers', files, { 'picky.tgz': picky })).text).toBe('2.1.1');
  });

  test('with no lockfile, the app shares the version that its framework pins', async () => {
    const files = {
      'package.json': { dependencies: { ms: '^2.1.0', pinning: 'file:./pinning.tgz' } },
      'server.js': serverSaying(`require('ms/package.json').version`),
    };
    const pinning = await tarball({ name: 'pinning', dependencies: { ms: '2.1.1' } });
    expect((await live('pinned', files, { 'pinning.tgz': pinning })).text).toBe('2.1.1');
  });

  test('scripts are told of their manager, and get the others that they call', async () => {
    const { text } = await live('agent', {
      'package.json': {
        packageManager: 'pnpm@10.0.0',
        scripts: { preinstall: 'echo $npm_config_user_agent $("$npm_execpath" -v) > seen', build: 'yarn -v >> seen' },
      },
      'server.js': serverSaying(`require('fs').readFileSync('seen')`),
    });
    expect(text).toMatch(/^pnpm\/10\.0\.0 .* 10\.0\.0\n1\.\d+/);
  });
});

test.each([
  [
    'dist/server/server.js',
    'export default { fetch: (request) => new Response("at " + new URL(request.url).pathname) }',
    'at /',
  ],
  [
    '.output/server/index.mjs',
    `import http from 'http'; http.createServer((_, answer) => answer.end('own')).listen(process.env.PORT)`,
    'own',
  ],
])('a TanStack Start build that makes %s is served', async (entry, code, page) => {
  const { text, url } = await live(`start-${page.slice(0, 2)}`, {
    'package.json': {
      type: 'module',
      scripts: { build: 'cp -R made/. .' },
      dependencies: { '@tanstack/react-start': 'file:stub' },
    },
    'stub/package.json': { name: '@tanstack/react-start', version: '1.0.0' },
    'vite.config.js': `import '@tanstack/react-start/plugin/vite';`,
    [`made/${entry}`]: code,
    'made/dist/client/assets/page.js': 'script',
  });
  expect(text).toBe(page);
  if (page !== 'own') expect((await visit(url, '/assets/page.js')).text).toBe('script');
});

test("a Replit workspace is published as its artifacts say, with this machine's native packages", async () => {
  const artifact = (name, toml, json) => ({
    [`artifacts/${name}/.replit-artifact/artifact.toml`]: `[[services]]\n${toml}`,
    [`artifacts/${name}/package.json`]: { name, ...json },
  });
  const native = `native-${process.platform}-${process.arch}`;
  const files = {
    'package.json': {
      scripts: { preinstall: 'case "$npm_config_user_agent" in pnpm/*) ;; *) exit 1;; esac', build: 'false' },
    },
    'pnpm-workspace.yaml': `packages:\n  - artifacts/*\noverrides:\n  "tool>${native}": "-"\n  other: "1"\n`,
    ...artifact('canvas', 'paths = ["/__canvas"]\ndevelopment.run = "vite"', { scripts: { start: 'false' } }),
    ...artifact(
      'Shop',
      `paths = ["/"]\nenv.BASE_PATH = "/"\n[services.production]\nbuild = ["pnpm", "--filter", "Shop", "run", "build"]\npublicDir = "artifacts/Shop/dist/public"`,
      { scripts: { build: 'mkdir -p dist/public && echo "base $BASE_PATH" > dist/public/index.html' } },
    ),
    ...artifact(
      'api',
      `paths = ["/api", "/login"]\n[services.production.run]\nargs = ["node", "/home/runner/workspace/artifacts/api/main.js"]\nenv = { PORT = "1", MODE = "a b" }`,
      { dependencies: { tool: 'file:../../tool.tgz' } },
    ),
    'artifacts/api/main.js': serverSaying(
      `process.env.MODE + require(require.resolve('${native}', { paths: [require.resolve('tool/package.json')] }))('1s')`,
    ),
  };
  const tool = await tarball({ name: 'tool', dependencies: { [native]: 'npm:ms@2' } });
  const { text, url, warnings } = await live('replit', files, { 'tool.tgz': tool });
  expect([text, (await visit(url, '/login')).text, warnings]).toEqual(['base /\n', 'a b1000', []]);
});

test("a server gets another host's redirects and headers, and its rewrites are named", async () => {
  const { url, warnings } = await live('ruled', {
    'package.json': {},
    'server.js': serverSaying(
      `(response.setHeader('x-frame-options', 'app'), response.setHeader('x-own', '1'), request.url)`,
    ),
    'vercel.json': {
      redirects: [{ source: '/old/:name', destination: '/new/:name' }],
      rewrites: [
        { source: '/v1/(.*)', destination: '/api/index' },
        { source: '/(.*)', destination: '/index.html' },
      ],
      headers: [{ source: '/new/(.*)', headers: [{ key: 'X-Frame-Options', value: 'DENY' }] }],
    },
  });
  expect(await visit(url, '/old/a?b=1')).toMatchObject({ status: 308, headers: { location: '/new/a?b=1' } });
  expect(await visit(url, '/new/a')).toMatchObject({
    text: '/new/a',
    headers: { 'x-frame-options': 'DENY', 'x-own': '1' },
  });
  expect((await visit(url, '/other')).headers['x-frame-options']).toBe('app');
  expect(warnings).toEqual([{ code: 'rules_not_applied', message: expect.stringMatching(/rewrites of \/v1\S*, as/) }]);
});
