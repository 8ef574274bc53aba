import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { processTable } from '../../src/runtimes/process/process-table.js';
import { folder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';
import { asText, serverSaying } from './sources.js';

const server = sharedServer({ SERVER_SECRET: 'not-for-apps', npm_config__authToken: 'not-for-apps' });

async function deploy(project, files) {
  const deployment = await server.deploy(project, asText(files));
  return { ...deployment, log: (await server.api('GET', `/v1/deployments/${deployment.id}/logs`)).body };
}

async function live(project, files) {
  const deployment = await deploy(project, files);
  expect(deployment.error, deployment.log).toBeNull();
  return { ...deployment, text: (await visit(deployment.url)).text };
}

const setEnv = (project, env) => server.api('PATCH', `/v1/projects/${project}/env`, env);
const site = (script, more = {}) => ({
  'package.json': { scripts: { build: 'node build.js' }, ...more },
  'build.js': script,
});
const WRITE_PAGE = `const fs = require('fs'); fs.mkdirSync('dist', { recursive: true }); fs.writeFileSync('dist/index.html', 'built');`;

/** A build tool as a local package, so that no test depends on what the registry holds. */
const tool = {
  'vendor/tool/package.json': { name: 'tool', version: '1.0.0', bin: { tool: 'cli.js' }, engines: { node: '4' } },
  'vendor/tool/cli.js': `#!/usr/bin/env node\nrequire('fs').writeFileSync('made.txt', process.env.npm_config_user_agent ?? '');`,
};

describe('builds', () => {
  test.each([
    ['npm', 'npm', { 'package-lock.json': { lockfileVersion: 3, packages: { '': { dependencies: { gone: '1' } } } } }],
    ['pnpm', 'pnpm/10', { 'yarn.lock': '# yarn lockfile v1\n' }, 'pnpm@10.18.0'],
    ['yarn-classic', 'yarn/1', { 'yarn.lock': '# yarn lockfile v1\n' }],
    ['yarn-berry', 'yarn/4', { 'package-lock.json': '{}' }, 'yarn@4.9.2'],
  ])(
    '%s installs build tools under NODE_ENV=production, beside a stale lockfile',
    async (name, agent, lock, packageManager) => {
      await setEnv(name, { NODE_ENV: 'production' });
      const json = {
        packageManager,
        scripts: { build: `${name.split('-')[0]} run make`, make: 'tool' },
        devDependencies: { tool: 'file:./vendor/tool' },
      };
      const { text } = await live(name, {
        ...tool,
        ...lock,
        'package.json': `\ufeff${JSON.stringify(json, null, 2).replaceAll('\n', '\r\n')}`,
        'server.js': serverSaying(`require('fs').readFileSync('made.txt')`),
      });
      expect(text.slice(0, agent.length)).toBe(agent);
    },
  );

  test('one setting names the subfolder of a workspace, whose libraries are built first', async () => {
    const { text } = await live('workspace', {
      'shiponce.json': { root: 'apps/api' },
      'package.json': { workspaces: ['apps/*', 'libs/*'], scripts: { prepare: 'husky' } },
      'apps/other/package.json': { name: 'other', scripts: { build: 'false', start: 'false' } },
      'apps/api/package.json': { name: 'api', scripts: { start: 'node main.js' }, dependencies: { words: '*' } },
      'apps/api/main.js': serverSaying(`require('words')`),
      'libs/words/package.json': {
        name: 'words',
        version: '1.0.0',
        scripts: { build: `echo 'module.exports = "built"' > index.js` },
      },
    });
    expect(text).toBe('built');
  });

  test('unchanged dependencies are not installed again, and no build or app can change those of another', async () => {
    const files = (version) => ({
      ...tool,
      '.npmrc': 'install-links=true\nengine-strict=true',
      'package.json': {
        scripts: { postinstall: `printf ${version} >> node_modules/tool/cli.js` },
        dependencies: { tool: 'file:vendor/tool' },
      },
      'server.js': `const fs = require('fs'); fs.appendFileSync('node_modules/tool/cli.js', '!');
        ${serverSaying(`fs.readFileSync('node_modules/tool/cli.js', 'utf8').split(';').at(-1)`)}`,
    });
    const first = await live('cached', files(1));
    expect([first.text, first.log]).toEqual(['1!', expect.stringContaining('$ npm install')]);
    const failed = await deploy('cached', {
      ...files(2),
      'shiponce.json': { build: 'rm -r node_modules/tool; false' },
    });
    expect([failed.status, (await visit(first.url)).text]).toEqual(['failed', '1!']);
    const third = await live('cached', files(3));
    expect([third.text, third.log]).toEqual(['3!', expect.not.stringContaining('npm install')]);
  });

  test('a site that is built in place is served without its build tools', async () => {
    const json = { scripts: { build: 'tool' }, devDependencies: { tool: 'file:vendor/tool' } };
    const { url } = await live('in-place', { ...tool, 'package.json': json, 'index.html': 'page', '404.html': '' });
    const statuses = await Promise.all(
      ['/made.txt', '/node_modules/tool/cli.js'].map(async (path) => (await visit(url, path)).status),
    );
    expect(statuses).toEqual([200, 404]);
  });

  test('an old engines.node gets a note, and odd output does no harm', async () => {
    const odd = `process.stdout.write(Buffer.from([0, 255, 27, 91, 51, 49, 109, 111, 107, 10]));`;
    const { text, log } = await live('engines', site(odd + WRITE_PAGE, { engines: { node: '4.0.0' } }));
    expect([text, log]).toEqual(['built', expect.stringMatching(/since it has a build.*asks for Node 4\.0\.0.*ok\n/s)]);
  });

  test('a build that prints 200 MB succeeds, and its log keeps its end', async () => {
    const build = `yes ${'x'.repeat(99)} | head -c 200000000; echo the end; node build.js`;
    const { log } = await live('flood', { ...site(WRITE_PAGE), 'shiponce.json': { build } });
    expect(log.length).toBeLessThan(20_000_000);
    expect(log.slice(-1000)).toContain('the end');
  });

  test.each([
    [
      'fails',
      'console.error("no such" + " colour"); process.exit(3)',
      /`node build.js` failed with exit code 3.*no such colour/s,
    ],
    ['writes-nothing', '', /no index.html in dist\/.*"output"/],
    [
      'links-out',
      `require('fs').symlinkSync(${JSON.stringify(import.meta.dirname)} + '/../../web', 'dist')`,
      /dist is a link that leaves/,
    ],
    ['holds-a-bad-link', `${WRITE_PAGE} fs.symlinkSync('../build.js', 'dist/leak')`, /leak.*outside/],
  ])('a build that %s says so', async (name, script, message) => {
    expect((await deploy(name, site(script))).error.message).toMatch(message);
  });

  test('cancel ends the whole tree, even children that ignore SIGTERM and leave their group', async () => {
    const pids = join(folder(), 'pids');
    const stubborn = `process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); require('fs').appendFileSync(${JSON.stringify(pids)}, process.pid + ' ');`;
    const children = `for (const options of [{ detached: true }, { env: {} }, { detached: true, env: {} }])
      require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(stubborn)}], options);`;
    const { body } = await server.publish('cancel', asText(site(WRITE_PAGE + stubborn + children)));
    const started = () => (existsSync(pids) ? readFileSync(pids, 'utf8').trim().split(' ').map(Number) : []);
    await expect.poll(started).toHaveLength(4);
    await server.api('POST', `/v1/deployments/${body.deployment.id}/cancel`);
    await expect
      .poll(async () => (await Promise.all(started().map(processTable.identify))).filter(Boolean))
      .toEqual([]);
    expect((await server.finished(body.deployment.id)).status).toBe('cancelled');
  });

  test("builds and apps get the project's env byte for byte, and none of the server's", async () => {
    const env = {
      ODD: `$HOME \`id\` "a" 'b' # c \\n é`,
      PEM: '-----BEGIN KEY-----\r\nabc\n-----END KEY-----\n',
      folder: 'f',
      n: '7',
    };
    await setEnv('env', env);
    const { text } = await live('env', {
      ...site(`require('fs').writeFileSync('env.json', JSON.stringify(process.env))`),
      'server.js': serverSaying(`JSON.stringify([require('./env.json'), process.env])`),
    });
    expect(JSON.parse(text)).toMatchObject([env, { ...env, HOST: '127.0.0.1', NODE_ENV: 'production' }]);
    expect(text).not.toMatch(/not-for-apps|SHIPONCE_|test-admin-token/);
  });

  test('a rule that the gateway cannot use is named in the log', async () => {
    const { log } = await live('rules', { 'public/index.html': '', 'public/_redirects': '/a /b\nnonsense\n' });
    expect(log).toMatch(/_redirects: .*2/);
  });

  test('a Dockerfile fails at once, saying what to install', async () => {
    const { error } = await deploy('docker', { Dockerfile: 'FROM scratch' });
    expect(error).toMatchObject({ code: 'docker_required', message: expect.stringContaining('Install Docker Engine') });
  });
});

describe('starting', () => {
  test('an app that exits at once fails with its last output', async () => {
    const { error } = await deploy('exits', {
      Procfile: 'web: node a.js',
      'a.js': 'console.error("no database"); process.exit(4)',
    });
    expect(error).toMatchObject({ code: 'start_failed', message: expect.stringMatching(/exit code 4.*no database/s) });
  });

  test('an app that ignores PORT is reached and republished, and never taken for another', async () => {
    const port = await freePort();
    const files = (text) => ({ 'server.js': serverSaying(text).replace('process.env.PORT', port) });
    const first = await live('fixed', files(1));
    expect([first.text, first.log]).toEqual(['1', expect.stringContaining(`listens on 127.0.0.1:${port}`)]);
    const second = await live('fixed', files(2));
    expect([second.text, second.log]).toEqual(['2', expect.stringContaining('needs the port of its previous version')]);

    const { error } = await deploy('rival', files(3));
    expect(error.message).toMatch(new RegExp(`listen on 127.0.0.1:${port}, .* told to listen on 127.0.0.1:\\d+`));
    expect((await visit(first.url)).text).toBe('2');
  });

  test("the app's SIGTERM handler runs to its end, though it is started through npm", async () => {
    const note = join(folder(), 'note');
    await live('graceful', {
      Procfile: 'web: npm start',
      'package.json': { scripts: { prestart: 'echo hello', start: 'true && npm run serve', serve: 'node a.js | cat' } },
      'a.js': `process.once('SIGTERM', () => setTimeout(() => { require('fs').writeFileSync(${JSON.stringify(note)}, ''); process.exit(); }, 300));
        ${serverSaying(1)}`,
    });
    await live('graceful', { 'index.html': 'next' });
    await expect.poll(() => existsSync(note)).toBe(true);
  });

  test('the release command sees the volume, which starts with the files at its path and outlasts publishes', async () => {
    const files = (release) => ({
      'shiponce.json': { volume: 'var/data', release },
      'var/data/notes': 'seed',
      'server.js': serverSaying(`require('fs').readFileSync('var/data/notes')`),
    });
    expect((await live('volume', files('printf 1 >> var/data/notes'))).text).toBe('seed1');
    expect((await deploy('volume', files('false'))).error.code).toBe('release_command_failed');
    expect((await live('volume', files('printf 2 >> var/data/notes'))).text).toBe('seed12');
    const absolute = await deploy('volume', { ...files(), 'shiponce.json': { volume: '/data' } });
    expect(absolute.error.message).toContain('Use a relative path');
  });
});
