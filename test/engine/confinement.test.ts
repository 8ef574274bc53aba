import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { newId } from '../../src/database/ids.js';
import { openDocker } from '../../src/runtimes/docker/engine.js';
import { resumeAbandoned } from '../../src/runtimes/docker/volume-snapshot.js';
import { answers } from '../../src/runtimes/health.js';
import { APP, evaluate, shell, testRuntime } from '../runtimes/conformance-rig.js';
import { CACHE, WITH_CACHE } from '../runtimes/conformance-services.js';
import { BASE, containerOf, DOCKER, docker, networksOf } from './engine.js';

test("the env reaches a Node build's steps, and no part of its image", async () => {
  const rig = await testRuntime(DOCKER);
  const secret = newId('secret');
  const steps = [shell('test -n "$TOKEN" && npm config get cache --message="$TOKEN" && echo step-ran >>proof')];
  const plan = { dependencies: { key: 'a', files: ['app.js'], steps }, build: steps };
  const { artifact } = await rig.build(APP, plan, { env: { TOKEN: secret } });
  const image = await buffer(await rig.runtime.artifacts.export(artifact));
  expect(image.includes('step-ran\nstep-ran')).toBe(true);
  expect(image.includes(secret)).toBe(false);
});

test('an app has few rights, and is held to its limits', async () => {
  const limits = { SHIPONCE_APP_MEMORY_MB: '96', SHIPONCE_CONTAINER_CPUS: '0.9', SHIPONCE_CONTAINER_PROCESSES: '40' };
  const rig = await testRuntime({ ...DOCKER, ...limits });
  const spec = await rig.start(await rig.build(APP));
  const address = await rig.healthy(spec);
  const status = await evaluate(address, `fs.readFileSync('/proc/self/status', 'utf8')`);
  expect(status).toMatch(/Uid:\t1000.*CapBnd:\t0*4fb\n.*NoNewPrivs:\t1/s);
  const [details] = JSON.parse((await docker('inspect', await containerOf(spec))).join(''));
  expect(details).toMatchObject({
    Mounts: [],
    NetworkSettings: { Ports: {} },
    HostConfig: { CpuQuota: 90_000, PortBindings: null, LogConfig: { Config: { 'max-size': '5m' } } },
  });
  const fork = `require('child_process').spawnSync('sh', ['-c', 'for i in $(seq 60); do sleep 1 & done']).stderr.toString()`;
  expect(await evaluate(address, fork)).toContain("can't fork");

  await evaluate(address, 'globalThis.held = Array.from({ length: 40 }, () => Buffer.alloc(1e7, 1)); 0').catch(
    () => {},
  );
  await expect
    .poll(() => rig.runtime.running.inspect(spec.name))
    .toMatchObject({ exit: expect.stringMatching(/out of memory|137/) });
});

test('40 projects with a private service run at once, and leave no network', async () => {
  const rig = await testRuntime(DOCKER);
  const built = await rig.build({ Dockerfile: `FROM ${BASE}\nCMD ["httpd", "-f", "-p", "3000"]` });
  const cache = { name: 'cache', type: 'private', start: undefined };
  const start = () => rig.start(built, cache, { projectId: newId('p'), peers: [{ name: 'cache' }] });
  const specs = await Promise.all(Array.from({ length: 40 }, start));
  expect(new Set(await Promise.all(specs.map(rig.healthy))).size).toBe(40);
  expect(await networksOf(rig)).toHaveLength(40);
  await Promise.all(specs.map(({ name }) => rig.runtime.running.stop(name, 0)));
  expect(await networksOf(rig)).toEqual([]);
});

test('an app that ignores PORT is reached, and one that binds localhost is told both addresses', async () => {
  const rig = await testRuntime(DOCKER);
  const built = await rig.build(APP);
  const [elsewhere, local] = await Promise.all(
    [{ FIXED_PORT: '4321' }, { FIXED_HOST: '127.0.0.1' }].map((env) => rig.start(built, {}, { env })),
  );
  await Promise.all([
    expect(rig.healthy(elsewhere)).resolves.toMatch(/:4321$/),
    expect(rig.healthy(local)).rejects.toThrow('listens on 127.0.0.1:3000, but is expected on 0.0.0.0:3000'),
  ]);
});

test('with loopback access an app is published on 127.0.0.1 alone', async () => {
  const rig = await testRuntime({ ...DOCKER, SHIPONCE_CONTAINER_ACCESS: 'loopback' });
  const spec = await rig.start(await rig.build(APP));
  const address = await rig.healthy(spec);
  expect(await docker('port', await containerOf(spec))).toEqual([`3000/tcp -> ${address}`]);
  expect(address).toMatch(/^127\.0\.0\.1:/);
  expect(await rig.runtime.running.list()).toMatchObject([{ addresses: [address] }]);
});

test("with loopback access, the engine's proxy is not taken for a private service that does not listen", async () => {
  const rig = await testRuntime({ ...DOCKER, SHIPONCE_CONTAINER_ACCESS: 'loopback' });
  const built = await rig.build(WITH_CACHE);
  const [up, deaf] = await Promise.all(
    [CACHE, { ...CACHE, start: shell('sleep 600') }].map((service) => rig.start(built, service)),
  );
  const [address] = (await rig.runtime.running.inspect(deaf.name)).addresses;
  expect(await answers(await rig.healthy(up), CACHE, '')).toBe(true);
  expect(await answers(address, CACHE, '')).toBe(false);
});

test('an app that a killed backup left paused is resumed', async () => {
  const rig = await testRuntime(DOCKER);
  const spec = await rig.start(await rig.build(APP), { volume: 'data' });
  const address = await rig.healthy(spec);
  await docker(
    'run',
    '--name',
    `shiponce-tool-backup-${rig.projectId}-1`,
    '--label',
    `shiponce.installation=${rig.installationId}`,
    BASE,
    'true',
  );
  await docker('pause', await containerOf(spec));
  await resumeAbandoned({ docker: await openDocker(), installationId: rig.installationId });
  expect(await evaluate(address, '1 + 1')).toBe(2);
});
