import { expect, test } from 'vitest';
import { nodeApp, startBarrier } from '../scenarios/apps.js';
import { appProcesses } from '../scenarios/processes.js';
import { onEachDatabase } from '../support/databases.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const served = async (url) => JSON.parse((await visit(url)).text);
const stateOf = async (server) => (await server.api('GET', '/v1/projects/shop')).body.project.state;

test('a crashed app is started again, and its last output stays in the runtime log, masked', async () => {
  const server = await testServer();
  await server.api('PATCH', '/v1/projects/shop/env', { KEY: 'very-secret' });
  const { url } = await server.deploy('shop', nodeApp(1));
  const { boot } = await served(url);
  await visit(url, '/print', { method: 'POST', body: 'last words very-secret' });
  await visit(url, '/exit');
  await expect.poll(async () => (await served(url)).boot).not.toBe(boot);
  expect((await server.api('GET', '/v1/projects/shop/logs')).body).toMatch(
    /last words \[masked\]\nThe app stopped \(exit code 3\)[\s\S]*reached start/,
  );
});

test('an app that keeps crashing waits longer each time, and the same files may be published again', async () => {
  const server = await testServer();
  const files = { ...nodeApp(1, { volume: 'data' }) };
  files['server.js'] = `
    if (require('fs').existsSync('data/notes')) { console.log('start at ' + Date.now()); process.exit(1); }
    ${files['server.js']}`;
  const { url } = await server.deploy('shop', files);
  await visit(url, '/note', { method: 'POST', body: 'poison' });
  await visit(url, '/exit');

  const starts = new Set();
  const startsSeen = async () => {
    for (const [, at] of (await server.api('GET', '/v1/projects/shop/logs')).body.matchAll(/start at (\d+)/g))
      starts.add(Number(at));
    return starts.size;
  };
  await expect.poll(startsSeen, { interval: 100 }).toBeGreaterThanOrEqual(3);
  const [first, second, third] = [...starts].sort();
  expect(second - first).toBeGreaterThanOrEqual(1000);
  expect(third - second).toBeGreaterThanOrEqual(2000);
  expect(await stateOf(server)).toBe('crashed');
  expect((await visit(url)).status).toBe(503);
  expect((await server.publish('shop', files)).status).toBe(202);
});

onEachDatabase('sleep', (dialect) => {
  test('an idle app stops, and 100 simultaneous requests start one instance, with two orchestrators', async () => {
    const barrier = await startBarrier();
    const server = await testServer({ dialect });
    await testServer({ ...server.env, SHIPONCE_ROLES: 'orchestrator', SHIPONCE_INSTANCE: 'second' });
    await server.api('PATCH', '/v1/projects/shop/env', barrier.env);
    const { url } = await server.deploy('shop', nodeApp(1));
    expect((await server.api('GET', '/v1/projects/shop')).body.project.sleepAfterSeconds).toBeNull();

    await server.api('PATCH', '/v1/projects/shop', { sleepAfterSeconds: 1 });
    await expect.poll(() => stateOf(server)).toBe('asleep');
    await expect.poll(() => appProcesses(server.env.SHIPONCE_DATA_DIR), { interval: 200 }).toEqual([]);
    expect((await server.publish('shop', nodeApp(1))).body.alreadyLive).toBe(true);

    await server.api('PATCH', '/v1/projects/shop', { sleepAfterSeconds: 600 });
    const answers = await Promise.all(Array.from({ length: 100 }, () => served(url)));
    expect(new Set(answers.map((answer) => answer.boot)).size).toBe(1);
    expect(barrier.arrivals('start')).toHaveLength(2);
  });
});
