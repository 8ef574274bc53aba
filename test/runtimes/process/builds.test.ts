import { existsSync, readdirSync, readFileSync, readlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { expireDownloads } from '../../../src/runtimes/process/dependency-cache.js';
import { foldersIn } from '../../../src/runtimes/process/folders.js';
import { registrySettings } from '../../../src/runtimes/registry-settings.js';
import { folder, writeFiles } from '../../support/folders.js';
import { node, testRuntime } from './apps.js';

const using =
  (work = [], artifacts = []) =>
  async () => ({ work: new Set(work), artifacts: new Set(artifacts), projectIds: new Set(['p1']) });

test.each(['admin-account', 'tenant'])('runs no code for the trust %s', async (trust) => {
  const { runtime, build, work, log } = testRuntime();
  const refusal = { code: 'isolation_unavailable' };
  await expect(build('a-1', [node('')], { trust })).rejects.toMatchObject(refusal);
  const spec = { ...work('a-1'), trust, ...(await build('a-1')), service: { start: node('') } };
  await expect(runtime.running.start(spec)).rejects.toMatchObject(refusal);
  await expect(runtime.running.run(spec, node(''))).rejects.toMatchObject(refusal);
  expect([log(), await runtime.running.list()]).toEqual(['', []]);
});

test("a build sees neither the packages nor the module type of the data folder's parents", async () => {
  const parent = folder({
    'package.json': '{ "type": "module" }',
    'node_modules/stray/index.js': '',
    'node_modules/stray/deep.js': '',
    'node_modules/@scope/stray/index.js': '',
  });
  const { build, log } = testRuntime(join(parent, 'data'));
  const script = `for (const name of ['stray', 'stray/deep.js', '@scope/stray']) try { require(name) } catch ({ code }) { console.log(code) }`;
  const steps = [
    { argv: ['rm', 'package.json'], cwd: '' },
    { argv: ['node', 'a.js'], cwd: '' },
  ];
  await build('a-1', steps, { files: { 'a.js': script } });
  expect(log().match(/MODULE_NOT_FOUND/g)).toHaveLength(3);
});

test("installs get the machine's registry, and none of its credentials", async () => {
  const home = folder({
    '.npmrc': 'registry=https://npm.example/\n@us:registry=https://us.example/\n//npm.example/:_authToken=hunter2\n',
  });
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of Object.keys(process.env)) if (/^npm_config_/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', home);
  vi.stubEnv('HTTPS_PROXY', 'http://me:hunter2@proxy.example:3128');
  const settings = await registrySettings();
  expect(settings).toMatchObject({
    registry: 'https://npm.example/',
    '@us:registry': 'https://us.example/',
    'https-proxy': 'http://proxy.example:3128',
  });
  expect(JSON.stringify(settings)).not.toContain('hunter2');
});

test('sweep ends a build that holds no claim, and spares claimed work and kept releases', async () => {
  const { build, dataDir, path, log } = testRuntime();
  await Promise.all(['kept-1', 'old-1'].map((name) => build(name)));
  const waiting = (name) =>
    node(`process.on('SIGTERM', () => {}); console.log('${name}' + ' runs');
    setInterval(() => require('fs').existsSync('../kept-1/go') && process.exit(), 20);`);
  const dead = build('a-10', [waiting('dead')]).catch((error) => error);
  const claimed = build('a-1', [waiting('claimed')]);
  await expect.poll(() => log().match(/^\w+ runs/gm)).toHaveLength(2);

  await testRuntime(dataDir).runtime.artifacts.sweep(using(['a-1'], ['kept-1']));
  expect((await dead).message).toContain('SIGKILL');
  expect(readdirSync(path('releases')).sort()).toEqual(['a-1', 'kept-1']);
  await build('go-1', [{ argv: ['touch', '../kept-1/go'], cwd: '' }]);
  expect(await claimed).toEqual({ artifact: 'a-1' });
});

test('what sweep removes is deleted in the end', async () => {
  const { runtime, build, path } = testRuntime();
  await build('old-1', [{ argv: ['sh', '-c', 'mkdir locked && touch locked/a && chmod 500 locked'], cwd: '' }]);
  await runtime.artifacts.sweep(using());
  await expect.poll(() => [readdirSync(path('releases')), readdirSync(path('trash'))]).toEqual([[], []]);
});

test('a release and a volume that is being written move to another data folder, and the app goes on', async () => {
  const from = testRuntime();
  const script = `const fs = require('fs'); fs.symlinkSync('../up', 'link');
    setInterval(() => { fs.appendFileSync('data/a', '.'); fs.appendFileSync('data/b', '.'); }, 0);`;
  expect(await from.runtime.volumes.export({ id: 'p1', projectId: 'p1' })).toBeUndefined();
  await from.start('a-1', node(script), { volume: 'data' });
  await expect.poll(() => existsSync(from.path('volumes/p1/b'))).toBe(true);

  const to = testRuntime();
  await to.runtime.volumes.import(
    { id: 'p1', projectId: 'p1' },
    await from.runtime.volumes.export({ id: 'p1', projectId: 'p1' }),
  );
  await to.runtime.artifacts.import('a-1', await from.runtime.artifacts.export('a-1'));
  const length = ({ path }, file) => readFileSync(path('releases/a-1/data', file)).length;
  expect([0, 1]).toContain(length(to, 'a') - length(to, 'b'));
  expect(readlinkSync(to.path('releases/a-1/link'))).toBe('../up');
  await expect.poll(() => length(from, 'b')).toBeGreaterThan(length(to, 'a'));

  await to.runtime.volumes.remove({ id: 'p1', projectId: 'p1' });
  expect(await to.runtime.volumes.export({ id: 'p1', projectId: 'p1' })).toBeUndefined();
});

test('downloads are kept between installs, and dropped after a month', async () => {
  const home = folder();
  const folders = foldersIn(folder());
  await expireDownloads(folders, home);
  writeFiles(home, { '.npm/a': '', '.cache/browser': '' });
  await expireDownloads(folders, home);
  expect(existsSync(join(home, '.npm/a'))).toBe(true);
  utimesSync(join(home, '.downloads-since'), 0, 0);
  await expireDownloads(folders, home);
  expect(['.npm', '.cache/browser'].map((path) => existsSync(join(home, path)))).toEqual([false, true]);
});
