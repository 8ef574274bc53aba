import { expect, test } from 'vitest';
import { nodeApp } from '../scenarios/apps.js';
import { republishUnderLoad } from '../scenarios/staying-online.js';
import { visit } from '../support/visit.js';
import { docker, engineServer, SWARM, shortened } from './engine.js';

test('an app on two nodes is republished with no lost request, and comes back after its node stops', {
  timeout: 900_000,
}, async () => {
  const server = await engineServer(SWARM);
  await republishUnderLoad(server, { replicas: 2, ...shortened({ republishes: 2 }) });

  // With the manager paused, the only replica goes to the worker.
  const [manager] = await docker('node', 'ls', '-q', '--filter', 'role=manager');
  await docker('node', 'update', '--availability', 'pause', manager);
  const { url } = await server.deploy('shop', nodeApp('moving'));
  await docker('node', 'update', '--availability', 'active', manager);
  const onManager = () => docker('ps', '-q', '--filter', 'name=shiponce_shop', ...server.filter);
  // The replaced replicas drain after the publish has ended.
  await expect.poll(onManager, { interval: 250 }).toEqual([]);
  const before = JSON.parse((await visit(url)).text);

  process.kill(Number(process.env.WORKER_PID));
  const boot = async () => JSON.parse((await visit(url, '/', { headersTimeout: 2000 })).text).boot !== before.boot;
  await expect.poll(boot, { interval: 500, timeout: 180_000 }).toBe(true);
  expect(await onManager()).toHaveLength(1);
});
