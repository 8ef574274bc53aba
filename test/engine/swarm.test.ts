import { Readable } from 'node:stream';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { conformance } from '../runtimes/conformance.js';
import { APP, evaluate, keeping, shell, testRuntime } from '../runtimes/conformance-rig.js';
import { killAtEachStage } from '../scenarios/recovery.js';
import { republishUnderLoad } from '../scenarios/staying-online.js';
import { upgradeUnderLoad } from '../scenarios/upgrade.js';
import { republishWholeApp } from '../scenarios/whole-releases.js';
import { hasReleased } from '../support/released.js';
import { containerConformance } from './conformance.js';
import { BASE, DOCKER, docker, engineServer, SWARM, shortened } from './engine.js';
import { hostListener, neighbour, probe, reached } from './neighbours.js';

// One file, so that they run in turn: some change the worker's firewall, and the last one stops it.

const [MANAGER, WORKER] = ['198.18.0.1', '198.18.0.2'];
const { SHIPONCE_REGISTRY, WORKER_DOCKER_HOST, WORKER_NETNS } = process.env;
const onWorker = (...argv) => execa('nsenter', [`--net=${WORKER_NETNS}`, ...argv]);
const workerId = async () => (await docker('node', 'ls', '-q', '--filter', 'role=worker'))[0];
const hostsOf = (addresses) => addresses.map((address) => address.split(':')[0]);

async function replicas(rig, spec) {
  await rig.healthy(spec);
  return (await rig.runtime.running.inspect(spec.name)).addresses;
}

describe('the swarm runtime', () => {
  conformance(SWARM);
  containerConformance(SWARM);
});

test('on every node, only nodes reach an app, and tenants do not reach the host', async () => {
  const service = await hostListener();
  const outsider = await neighbour('lan1', '203.0.113.9', ['203.0.113.10']);
  const rig = await testRuntime(SWARM);
  const built = await rig.build(APP);
  const [admin, tenant] = await Promise.all(
    ['admin-token', 'tenant'].map(async (trust) => replicas(rig, await rig.start(built, { replicas: 2 }, { trust }))),
  );
  expect([hostsOf(admin), hostsOf(tenant)]).toEqual(Array(2).fill([MANAGER, WORKER]));

  const targets = { ...[...admin, ...tenant], registry: SHIPONCE_REGISTRY };
  const port = admin[0].split(':')[1];
  const [byOutsider, ...byApps] = await Promise.all([
    outsider.reach({ host: `203.0.113.9:${service}`, app: `203.0.113.9:${port}` }),
    ...[...admin, ...tenant].map(async (address) => reached(await evaluate(address, probe(targets)))),
  ]);
  expect(byOutsider).toEqual(['host']);
  await expect(evaluate(`[::1]:${port}`, '1')).rejects.toThrow();
  expect(byApps).toEqual([['registry'], ['registry'], [], []]);
});

test('an engine that stops taking the rules runs no more tenant code, and as a node gets no app', async () => {
  const image = `${SHIPONCE_REGISTRY}/node:worker`;
  await docker('tag', BASE, image);
  await docker('push', image);
  vi.stubEnv('DOCKER_HOST', WORKER_DOCKER_HOST);
  const alone = await testRuntime({ ...DOCKER, SHIPONCE_NODE_IMAGE: image }).finally(vi.unstubAllEnvs);
  const build = () => alone.build(APP, { build: [shell('echo ran >index.html')], outputs: [''] }, { trust: 'tenant' });
  await build();

  await onWorker('iptables', '-w', '-D', 'FORWARD', '-j', 'DOCKER-USER');
  onTestFinished(() => onWorker('iptables', '-w', '-I', 'FORWARD', '-j', 'DOCKER-USER').then(() => {}));
  await expect(build()).rejects.toMatchObject({
    code: 'isolation_unavailable',
    message: expect.stringContaining('does not manage'),
  });
  expect(alone.log).not.toContain('ran');

  const rig = await testRuntime(SWARM);
  const spec = await rig.start(await rig.build(APP), { replicas: 2 });
  expect(hostsOf(await replicas(rig, spec))).toEqual([MANAGER, MANAGER]);
});

test('an app follows its volume to another node, where its commands run and its sockets are read', async () => {
  const rig = await testRuntime(SWARM);
  await execa('docker', ['config', 'create', `shiponce-${rig.installationId}-${rig.projectId}`, '-'], {
    input: await workerId(),
  });
  const built = await rig.build({ ...APP, Dockerfile: `FROM ${BASE}\nCOPY app.js /` });
  const spec = await rig.start(built, { volume: '/data', replicas: 2 }, { env: { FIXED_HOST: '127.0.0.1' } });
  await rig.runtime.running.run(spec, shell('echo kept >/data/note'));
  expect(await rig.runtime.running.run(spec, shell('cat /data/note; exit 2'))).toMatchObject({ code: 2 });
  expect(rig.log).toContain('kept\n');
  const typing = { ...spec, input: Readable.from(['text']) };
  await expect(rig.runtime.running.run(typing, shell('sleep 600'))).rejects.toThrow('no input or terminal');
  await expect(rig.healthy(spec)).rejects.toThrow('listens on 127.0.0.1:3000, but is expected on 0.0.0.0:3000');
  expect(hostsOf((await rig.runtime.running.inspect(spec.name)).addresses)).toEqual([WORKER]);
  await expect(rig.runtime.volumes.export({ id: rig.projectId, projectId: rig.projectId })).rejects.toThrow(
    'Run the backup with DOCKER_HOST',
  );
});

test('a sweep deletes old releases from the registry, and not one that the cache made alike', async () => {
  const rig = await testRuntime(SWARM);
  const files = { Dockerfile: `FROM ${BASE}` };
  const [old, live] = [await rig.build(files), await rig.build(files)];
  await rig.runtime.artifacts.sweep(
    keeping({ artifacts: new Set([live.artifact]), projectIds: new Set([rig.projectId]) }),
  );
  const [repository] = old.artifact.split(':');
  const { tags } = await (await fetch(`http://${SHIPONCE_REGISTRY}/v2/${repository}/tags/list`)).json();
  expect(tags).toEqual([live.artifact.split(':')[1]]);
});

test('republishing an app with a volume loses no request', { timeout: 900_000 }, async () => {
  await republishUnderLoad(await engineServer(SWARM), { volume: true, republishes: 2 });
});

test('a publish completes after SIGKILL, and leaves no service behind', { timeout: 900_000 }, async () => {
  const server = await engineServer(SWARM);
  await killAtEachStage(server, { leftovers: server.running, ...shortened({ stages: ['worker'] }) });
});

test('republishes of a whole app lose no request, mix no releases and overlap no workers', {
  timeout: 1_800_000,
}, async () => {
  const options = { api: { replicas: 2 }, ...shortened({ republishes: 1 }) };
  const server = await republishWholeApp((more) => engineServer({ ...SWARM, ...more }), options);
  await expect.poll(server.running, { interval: 250 }).toHaveLength(3);
});

test.skipIf(!hasReleased)('an app stays up in its task through an upgrade', { timeout: 300_000 }, () =>
  upgradeUnderLoad((settings) => engineServer({ ...SWARM, ...settings })),
);
