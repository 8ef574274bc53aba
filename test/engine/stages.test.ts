import { execa } from 'execa';
import { beforeEach, expect, test } from 'vitest';
import { nodeToolchain } from '../../src/plan/languages/toolchains.js';
import { goLive } from '../plan/languages/live.js';
import { serverSaying } from '../plan/sources.js';
import { APP, evaluate, keeping, shell, testRuntime, workName } from '../runtimes/conformance-rig.js';
import { folder } from '../support/folders.js';
import { BASE, DOCKER, docker, engineServer } from './engine.js';

const SETTINGS = { ...DOCKER, SHIPONCE_NODE_IMAGE: undefined };
const [FULL, SMALL] = ['local/full:test', 'local/small:test'];
const toolchain = { ...nodeToolchain(), build: { image: FULL }, run: { image: SMALL } };
const read = (path) => `fs.readFileSync('${path}', 'utf8').trim()`;

/** The full image has a file of its own, and the GNU programs that every official image has. */
beforeEach(async () => {
  const cwd = folder({ Dockerfile: `FROM ${BASE}\nCOPY root /`, 'root/compiler': '' });
  const script = `cp -L --parents -t root /usr/bin/sh /usr/bin/find /usr/bin/tar $(ldd /usr/bin/sh /usr/bin/find /usr/bin/tar | grep -o '/[^ :]*' | sort -u) 2>/dev/null; true`;
  await execa('sh', ['-c', script], { cwd });
  await docker('build', '-t', FULL, cwd);
  await docker('tag', BASE, SMALL);
  await docker('tag', BASE, nodeToolchain().run.image);
});

test('an app is built on the full image and runs on the small one, with a cache that is in neither', async () => {
  const rig = await testRuntime(SETTINGS);
  const install = shell(
    'test -e /compiler && mkdir modules && echo lib >modules/lib && echo tool >modules/tool && echo browser >~/browser',
  );
  const plan = {
    toolchain,
    caches: ['OBJECTS'],
    dependencies: { key: 'one', files: [], steps: [install] },
    build: [shell('echo run >>"$OBJECTS/runs" && wc -l <"$OBJECTS/runs" >runs && cat modules/tool page >modules/made')],
    run: { prune: [shell('rm modules/tool')] },
  };
  await rig.build({ ...APP, page: 'one' }, plan);
  const built = await rig.build({ ...APP, page: 'two' }, plan);
  expect(rig.log).not.toContain('rm modules/tool');
  const address = await rig.healthy(await rig.start(built));
  const paths = [
    'runs',
    'modules/made',
    'modules/lib',
    '/home/node/browser',
    'modules/tool',
    '/compiler',
    '/cache/objects/runs',
  ];
  expect(await Promise.all(paths.map((path) => evaluate(address, read(path))))).toEqual([
    '2',
    'tool\ntwo',
    'lib',
    'browser',
    'ENOENT',
    'ENOENT',
    'ENOENT',
  ]);
  expect(await evaluate(address, `fs.writeFileSync('modules/new', ''), process.getuid()`)).toBe(1000);

  const caches = () => docker('volume', 'ls', '-q', '--filter', `name=cache-${rig.installationId}`);
  await rig.runtime.artifacts.sweep(
    keeping({ projectIds: new Set([rig.projectId]), artifacts: new Set([built.artifact]) }),
  );
  expect(await caches()).toHaveLength(1);
  await rig.runtime.artifacts.sweep(keeping());
  expect(await caches()).toEqual([]);
});

test('where packages cannot be installed, the full image runs the app, unless the app itself asks for them', async () => {
  const rig = await testRuntime(SETTINGS);
  const built = await rig.build(APP, { toolchain: { ...toolchain, run: { image: SMALL, packages: ['openssl'] } } });
  expect(rig.log).toContain(`runs in the larger ${FULL}`);
  expect(await evaluate(await rig.healthy(await rig.start(built)), read('/compiler'))).toBe('');
  await expect(rig.build(APP, { toolchain, packages: ['ffmpeg'] })).rejects.toThrow('ffmpeg could not be installed');
});

test.runIf(process.env.SHIPONCE_REGISTRY)('a base image whose tag has moved is pulled for later builds', async () => {
  const image = `${process.env.SHIPONCE_REGISTRY}/moving:${workName()}`;
  const push = async (source) => (await docker('tag', source, image)) && docker('push', image);
  await push(SMALL);
  await push(FULL);
  await docker('tag', SMALL, image);
  const rig = await testRuntime(SETTINGS);
  const plan = { toolchain: { ...toolchain, build: { image }, run: { image } }, build: [shell('test -e /compiler')] };
  await expect(rig.build(APP, plan)).rejects.toThrow('exit code 1');
  await expect.poll(() => rig.build(APP, plan).then(Boolean, () => false), { interval: 500 }).toBe(true);
});

test('an app whose container has changed no file at all can be published again', async () => {
  const server = await engineServer(DOCKER);
  for (const version of ['1', '2']) {
    const files = { 'shiponce.json': '{ "start": "node app.js", "build": "true" }', 'app.js': serverSaying(version) };
    expect(await (await goLive(server, 'quiet', files)).get()).toBe(version);
  }
});
