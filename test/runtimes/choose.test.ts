import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { readConfig } from '../../src/config/config.js';
import { nodeToolchain } from '../../src/plan/languages/toolchains.js';
import { chooseRuntime } from '../../src/runtimes/choose.js';
import { folder } from '../support/folders.js';

const NODE_PLAN = { type: 'steps', toolchain: nodeToolchain(), dependencies: null, build: [] };
const job = { name: 'd1-1', projectId: 'p1', trust: 'admin-token', env: {}, source: { manifest: new Map() }, log() {} };
let dataDir: string;

beforeEach(() => {
  dataDir = folder();
  vi.stubEnv('DOCKER_HOST', `unix://${join(dataDir, 'engine.sock')}`);
});
afterEach(() => vi.unstubAllEnvs());

function choose(settings = {}) {
  const config = readConfig({ SHIPONCE_DATA_DIR: dataDir, ...settings });
  return chooseRuntime({ config, installationId: 'i1', dataDirId: 'folder', logger: pino({ level: 'silent' }) });
}

/** Answers as an engine's /info does. */
async function engine(info = {}, address = { path: join(dataDir, 'engine.sock') }) {
  const server = createServer((_, response) => response.end(JSON.stringify({ ID: 'engine', ...info }))).listen(address);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server;
}

test('with no engine, auto is process, and a Dockerfile is told what to install', async () => {
  const runtime = await choose();
  expect(runtime).toMatchObject({ name: 'process', scope: 'folder' });
  await expect(runtime.artifacts.build(job, { type: 'dockerfile' })).rejects.toThrow('Install Docker');
});

test('a data folder that has used docker stays with it while the engine is away, unless process is asked for', async () => {
  const server = await engine();
  expect(await choose()).toMatchObject({ name: 'docker', scope: 'engine' });
  await once(server.close(), 'close');

  const runtime = await choose();
  expect(runtime).toMatchObject({ name: 'docker', scope: 'engine' });
  await expect(runtime.artifacts.build(job, NODE_PLAN)).rejects.toMatchObject({ code: 'runtime_unavailable' });
  expect((await choose({ SHIPONCE_RUNTIME: 'process' })).name).toBe('process');
});

test.each(['SHIPONCE_API_HOST', 'SHIPONCE_GATEWAY_HOST'])(
  'with %s off loopback and no engine, code is refused',
  async (host) => {
    const runtime = await choose({ [host]: '0.0.0.0' });
    const refusal = { code: 'isolation_unavailable', message: expect.stringContaining('SHIPONCE_RUNTIME=process') };
    await expect(runtime.artifacts.build(job, NODE_PLAN)).rejects.toMatchObject(refusal);
    await expect(runtime.running.start(job)).rejects.toMatchObject(refusal);
    await expect(runtime.artifacts.build(job, { type: 'dockerfile' })).rejects.toMatchObject({
      code: 'docker_required',
    });
  },
);

test('a runtime that is asked for says what it lacks', async () => {
  const swarm = { SHIPONCE_RUNTIME: 'swarm', SHIPONCE_REGISTRY: 'localhost:5000' };
  await expect(choose({ SHIPONCE_RUNTIME: 'docker' })).rejects.toThrow('No Docker engine answers');
  await expect(choose({ SHIPONCE_RUNTIME: 'swarm' })).rejects.toThrow('SHIPONCE_REGISTRY');
  await engine({ Swarm: { ControlAvailable: false } });
  await expect(choose(swarm)).rejects.toThrow('docker swarm init');
});

test('an engine on another machine is refused before a build, as its apps could not be reached', async () => {
  const server = await engine({}, { host: '127.0.0.1', port: 0 });
  // 0.0.0.0 reaches this machine, and is no loopback address.
  vi.stubEnv('DOCKER_HOST', `tcp://0.0.0.0:${server.address().port}`);
  await expect((await choose()).artifacts.build(job, NODE_PLAN)).rejects.toThrow('--network host');
});

test('a rootless engine runs no tenant code', async () => {
  await engine({ SecurityOptions: ['name=rootless'], Name: 'shiponce-t', Config: {} });
  const plan = { ...NODE_PLAN, build: [{ argv: ['true'], cwd: '' }], outputs: [''] };
  await expect((await choose()).artifacts.build({ ...job, trust: 'tenant' }, plan)).rejects.toMatchObject({
    code: 'isolation_unavailable',
    message: expect.stringContaining('rootless'),
  });
});
