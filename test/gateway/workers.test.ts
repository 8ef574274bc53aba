import { Agent } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { workerSettings } from '../../src/gateway/protocol.js';
import { createScaling } from '../../src/gateway/workers/scaling.js';
import { fileStore, gatewayConfig, routeOf, siteTarget, visitorOf } from '../support/gateway.js';

const { spawnProcess, spawnThread } = await import(join(process.env.SHIPONCE_TEST_BUILD, 'gateway/workers/spawn.js'));

test('workers are added after a short strain, up to the limit, and removed after a long calm', () => {
  const decisions = (decide, busy, looks) => Array.from({ length: looks }, () => decide(busy)).filter(Boolean);
  const decide = createScaling(2);
  expect([[1], [0.2], [1]].map(decide)).toEqual([undefined, undefined, undefined]);
  expect(decide([1])).toBe('grow');
  expect(decide([1, 0])).toEqual({ shedFrom: 0 });
  expect(decisions(decide, [1, 1], 100)).toEqual([]);
  expect(decisions(decide, [0.1, 0.1], 20)).toEqual([]);
  expect(decisions(decide, [0.1, 0.1], 20)).toEqual(['shrink']);
  expect(decisions(decide, [0], 100)).toEqual([]);
});

test('a second worker shares the port, takes shed clients and retires without costing a request', async () => {
  const [store, config] = [fileStore(), await gatewayConfig()];
  async function launch(worker, name) {
    onTestFinished(worker.kill);
    await worker.calls.configure(workerSettings(config));
    await worker.calls.apply([routeOf([siteTarget(store.release({ 'index.html': name }))])]);
    return { ...worker, bound: await worker.calls.listen(worker.sockets) };
  }
  const first = await launch(spawnThread(store), 'first');
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  const { get } = visitorOf(config.gatewayPort);
  const round = () => Promise.all(Array.from({ length: 8 }, async () => (await get('/', { agent })).text));
  await round();

  const second = await launch(spawnProcess(store, first.bound), 'second');
  expect(await round()).not.toContain('second');
  await expect.poll(() => first.calls.shed(1).then(round)).toContain('second');

  const retired = second.calls.retire().then(second.kill);
  await expect.poll(round).not.toContain('second');
  agent.destroy();
  await retired;
  expect(new Set(await round())).toEqual(new Set(['first']));
});
