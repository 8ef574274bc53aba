import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { nodeApp, startBarrier } from '../scenarios/apps.js';
import { appProcesses } from '../scenarios/processes.js';
import { killAtEachStage } from '../scenarios/recovery.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const served = async (url) => JSON.parse((await visit(url)).text);

test('after SIGKILL at each stage the publish completes, and nothing is left over', { timeout: 300_000 }, async () => {
  const first = await testServer({ SHIPONCE_KEEP_RELEASES: '1' });
  const dataDir = first.env.SHIPONCE_DATA_DIR;
  const server = await killAtEachStage(first, { leftovers: () => appProcesses(dataDir, 'server|wait|worker') });

  const { deployments } = (await server.api('GET', '/v1/projects/shop/deployments')).body;
  const ofOlder = (path) => deployments.slice(1).some(({ id }) => path.includes(id));
  const leftovers = () => {
    try {
      return readdirSync(dataDir, { recursive: true }).filter(ofOlder);
    } catch (error) {
      return [error.message];
    }
  };
  await expect.poll(leftovers, { interval: 250 }).toEqual([]);
});

test('a server killed while a volume is handed over brings the old version back if the new one then fails', async () => {
  const barrier = await startBarrier();
  const first = await testServer();
  await first.api('PATCH', '/v1/projects/shop/env', barrier.env);
  const { url } = await first.deploy('shop', nodeApp('old', { volume: 'data' }));
  await visit(url, '/note', { method: 'POST', body: 'kept' });

  barrier.hold('release');
  const { body } = await first.publish('shop', nodeApp('crash', { volume: 'data', release: 'node wait.js release' }));
  await expect.poll(() => barrier.arrivals('release')).toHaveLength(1);
  await first.stop('SIGKILL');
  barrier.open('release');

  const second = await testServer(first.env);
  expect((await second.finished(body.deployment.id)).error.code).toBe('start_failed');
  expect(barrier.arrivals('release')).toMatchObject([{ gone: true }, { gone: true }]);
  expect((await visit(url, '/notes')).text).toBe('kept\n');
  expect((await served(url)).version).toBe('old');
});

test('a clean stop ends the build and the apps, and the next start resumes both', async () => {
  const barrier = await startBarrier();
  const first = await testServer();
  await first.api('PATCH', '/v1/projects/shop/env', barrier.env);
  const { url } = await first.deploy('shop', nodeApp('old'));
  barrier.hold('build');
  const { body } = await first.publish('shop', nodeApp('new', { build: 'node wait.js build' }));
  await expect.poll(() => barrier.arrivals('build')).toHaveLength(1);
  expect((await first.stop()).exitCode).toBe(0);
  expect(await appProcesses(first.env.SHIPONCE_DATA_DIR)).toEqual([]);

  // Under another name, only a claim that was handed back can be had within the lease.
  const second = await testServer({ ...first.env, SHIPONCE_INSTANCE: 'other' });
  expect((await served(url)).version).toBe('old');
  barrier.release('build');
  expect((await second.finished(body.deployment.id)).status).toBe('succeeded');
  expect((await served(url)).version).toBe('new');
});
