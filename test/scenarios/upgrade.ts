import { expect, onTestFinished } from 'vitest';
import { released } from '../support/released.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';
import { nodeApp } from './apps.js';
import { startVisitors } from './visitors.js';

/**
 * Upgrades a server whose gateway is a process of its own, under visitors. `start` is given settings and starts a
 * server whose `running` lists the runtime's instances.
 */
export async function upgradeUnderLoad(start) {
  const { program } = await released();
  const old = await start({ program, SHIPONCE_ROLES: 'api,orchestrator' });
  const edge = { ...old.env, SHIPONCE_ROLES: 'gateway', SHIPONCE_INSTANCE: 'edge' };
  const oldGateway = await testServer({ ...edge, program });
  const first = await old.deploy('shop', nodeApp(1, { volume: 'data' }));
  const { url } = await old.deploy('shop', nodeApp(2, { volume: 'data' }));
  const served = async () => JSON.parse((await visit(url)).text);
  const state = async () => [await old.running(), (await served()).boot];
  const before = await state();
  const visitors = startVisitors(url, { clients: 5, postPath: '/note' });
  onTestFinished(visitors.stop);

  await old.stop();
  const server = await testServer(old.env);
  const { requests } = visitors.seen;
  await expect.poll(() => visitors.seen.requests).toBeGreaterThan(requests + 100);
  expect((await server.api('GET', '/v1/projects/shop/logs')).body).toContain('reached start');
  const { errors, posted } = await visitors.stop();
  expect(errors).toEqual([]);
  await oldGateway.stop();
  await testServer(edge);
  expect(await state()).toEqual(before);

  const notes = async () => (await visit(url, '/notes')).text.trim().split('\n').sort();
  expect((await server.deploy('shop', nodeApp(3, { volume: 'data' }))).error).toBeNull();
  expect([(await served()).version, await notes()]).toEqual(['3', posted.sort()]);
  const { body } = await server.api('POST', '/v1/projects/shop/rollback', { deploymentId: first.id });
  expect((await server.finished(body.deployment.id)).error).toBeNull();
  expect([(await served()).version, await notes()]).toEqual(['1', posted]);
  expect((await server.api('GET', `/v1/deployments/${body.deployment.id}/logs`)).body).not.toContain('built again');
  await expect.poll(old.running, { interval: 250 }).toHaveLength(1);
}
