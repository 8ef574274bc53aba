import { expect, test } from 'vitest';
import { nodeApp, startBarrier } from '../scenarios/apps.js';
import { appProcesses } from '../scenarios/processes.js';
import { onEachDatabase } from '../support/databases.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

/** It waits at the barrier for as long as it lives, so the test sees each worker come and go. */
const WORKER = `
  const version = require('node:fs').readFileSync('version', 'utf8');
  if (version.endsWith('bad worker')) throw new Error('the worker cannot start');
  require('./wait.js')('work').catch(() => {});`;

const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));

/** A site, and an API and a worker that share a folder. */
function app({ site = 'site 1', api = 'api 1', settings = {} } = {}) {
  const services = {
    site: { root: 'frontend' },
    api: { root: 'backend', path: '/api', ...settings },
    mailer: { root: 'backend', type: 'worker', start: 'node worker.js' },
  };
  return {
    'shiponce.json': JSON.stringify({ services }),
    'frontend/index.html': site,
    ...within('backend', { ...nodeApp(api, { build: 'node wait.js build' }), 'worker.js': WORKER }),
  };
}

async function started(settings) {
  const [barrier, server] = [await startBarrier(), await testServer(settings)];
  barrier.hold('work');
  await server.api('PATCH', '/v1/projects/shop/env', barrier.env);
  const first = await server.deploy('shop', app());
  expect(first.error).toBeNull();
  await expect.poll(() => barrier.arrivals('work')).toHaveLength(1);
  const api = async () => JSON.parse((await visit(first.url, '/api/items')).text);
  const seen = async () => [(await visit(first.url)).text, (await api()).version];
  const working = () => barrier.arrivals('work').map(({ gone }) => !gone);
  return { barrier, server, first, api, seen, working };
}

onEachDatabase('an app of several services', (dialect) => {
  test('goes live as one, builds and restarts only what changed, and rolls back as one', async () => {
    const { barrier, server, first, api, seen, working } = await started({ dialect });
    expect(await seen()).toEqual(['site 1', 'api 1']);
    expect(barrier.arrivals('build')).toHaveLength(1);
    const { boot } = await api();

    await server.deploy('shop', app({ site: 'site 2' }));
    expect([await seen(), (await api()).boot, working()]).toEqual([['site 2', 'api 1'], boot, [true]]);
    expect(barrier.arrivals('build')).toHaveLength(1);

    await server.deploy('shop', app({ site: 'site 3', api: 'api 2' }));
    expect(await seen()).toEqual(['site 3', 'api 2']);
    await expect.poll(working).toEqual([false, true]);

    const { body } = await server.api('POST', '/v1/projects/shop/rollback', { deploymentId: first.id });
    await server.finished(body.deployment.id);
    expect(await seen()).toEqual(['site 1', 'api 1']);
    await expect.poll(working).toEqual([false, false, true]);
    expect(barrier.arrivals('build')).toHaveLength(2);

    const rolledBack = await api();
    await server.deploy('shop', app(), { force: true });
    expect((await api()).boot).not.toBe(rolledBack.boot);
    expect(barrier.arrivals('build')).toHaveLength(3);
  });
});

test('if one service fails, the error names it, visitors see no change, and the old worker comes back', async () => {
  const { barrier, server, api, seen, working } = await started();
  const { boot } = await api();

  const crashing = await server.deploy('shop', app({ site: 'site 2', api: 'crash' }));
  expect(crashing.error).toMatchObject({ code: 'start_failed', service: 'api' });
  expect(crashing.error.message).toMatch(/^Service "api": [\s\S]*cannot start crash/);
  expect(working()).toEqual([true]);

  const badWorker = app({ site: 'site 2', api: 'bad worker' });
  const { error } = await server.deploy('shop', badWorker);
  expect(error).toMatchObject({ service: 'mailer', message: expect.stringContaining('the worker cannot start') });
  expect([await seen(), (await api()).boot]).toEqual([['site 1', 'api 1'], boot]);
  await expect.poll(working).toEqual([false, true]);
  await expect.poll(() => appProcesses(server.env.SHIPONCE_DATA_DIR), { interval: 250 }).toHaveLength(1);

  // What the failed publish built is not built again.
  const builds = barrier.arrivals('build').length;
  await server.deploy('shop', { ...badWorker, 'frontend/index.html': 'site 3' });
  expect(barrier.arrivals('build')).toHaveLength(builds);
});

test('nothing of a release is served until all of it is ready', async () => {
  const { barrier, server, seen, working } = await started();
  barrier.hold('start');
  const { body } = await server.publish('shop', app({ site: 'site 2', api: 'api 2' }));
  await expect.poll(() => barrier.arrivals('start')).toHaveLength(2);
  expect([await seen(), working()]).toEqual([['site 1', 'api 1'], [true]]);

  barrier.release('start');
  await server.finished(body.deployment.id);
  expect(await seen()).toEqual(['site 2', 'api 2']);
  const { body: log } = await server.api('GET', `/v1/deployments/${body.deployment.id}/logs`);
  expect(log).toMatch(/^\[api, mailer\] reached build$[\s\S]*^\[mailer\] The worker stays up\.$/m);
});

test('independent builds run side by side, and one that fails ends the others', async () => {
  const [barrier, server] = [await startBarrier(), await testServer()];
  await server.api('PATCH', '/v1/projects/shop/env', barrier.env);
  barrier.hold('one');
  barrier.hold('two');
  const { body } = await server.publish('shop', {
    'shiponce.json': JSON.stringify({ services: { one: { root: 'one' }, two: { root: 'two', path: '/two' } } }),
    ...within('one', nodeApp(1, { build: 'node wait.js one' })),
    ...within('two', nodeApp(2, { build: 'node wait.js two && exit 7' })),
  });
  await expect.poll(() => [...barrier.arrivals('one'), ...barrier.arrivals('two')]).toHaveLength(2);
  barrier.release('two');

  const { error } = await server.finished(body.deployment.id);
  expect(error).toMatchObject({
    code: 'build_failed',
    service: 'two',
    message: expect.stringContaining('reached two'),
  });
  expect(error.message).not.toContain('reached one');
  await expect.poll(() => barrier.arrivals('one')[0].gone).toBe(true);
});

test('an app that grows from one service to several keeps its volume', async () => {
  const [barrier, server] = [await startBarrier(), await testServer()];
  barrier.hold('work');
  await server.api('PATCH', '/v1/projects/shop/env', barrier.env);
  const { url } = await server.deploy('shop', nodeApp(1, { volume: 'data' }));
  await visit(url, '/note', { method: 'POST', body: 'precious' });

  expect((await server.deploy('shop', app({ settings: { volume: 'data', stripPath: true } }))).error).toBeNull();

  expect((await visit(url, '/api/notes')).text).toBe('precious\n');
});

test('only web services sleep', async () => {
  const { server, seen, working } = await started();
  await server.api('PATCH', '/v1/projects/shop', { sleepAfterSeconds: 1 });
  await expect.poll(() => appProcesses(server.env.SHIPONCE_DATA_DIR), { interval: 200 }).toEqual([]);
  expect([await seen(), working()]).toEqual([['site 1', 'api 1'], [true]]);
});
