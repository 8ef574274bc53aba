import { expect, test } from 'vitest';
import { nodeApp, startBarrier } from '../scenarios/apps.js';
import { cliUser } from '../support/cli.js';
import { onEachDatabase } from '../support/databases.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const SERVER = `
  const boot = Math.random();
  console.log('started', process.argv[2]);
  require('node:http').createServer((_, response) => response.end(JSON.stringify({ boot, word: process.env.WORD })))
    .listen(process.env.PORT);`;

const APP = {
  'shiponce.json': JSON.stringify({
    services: {
      site: { root: 'site' },
      one: { root: 'back', path: '/one', start: 'node server.js first' },
      two: { root: 'back', path: '/two', start: 'node server.js second' },
    },
  }),
  'site/index.html': 'hello',
  'back/package.json': '{}',
  'back/server.js': SERVER,
};

const restart = async (server, body = {}) =>
  server.finished((await server.api('POST', '/v1/projects/shop/restart', body)).body.deployment.id);

test('status, logs and restart are by service', async () => {
  const server = await testServer();
  const shiponce = cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });
  expect((await server.api('PATCH', '/v1/projects/shop/env', { WORD: 'old' })).status).toBe(200);
  expect((await server.api('POST', '/v1/projects/shop/restart', {})).body.code).toBe('not_live');
  const { url } = await server.deploy('shop', APP);
  const read = () => Promise.all(['/one', '/two'].map(async (path) => JSON.parse((await visit(url, path)).text)));

  expect((await shiponce(['status', 'shop'])).stdout).toMatch(
    /^site +online +site at \/\none +online +server at \/one$/m,
  );
  expect((await shiponce(['logs', 'shop', '--service', 'two'])).stdout).toMatch(/^started second$/m);
  expect((await server.api('GET', '/v1/projects/shop/logs?service=one')).body).not.toContain('second');
  const unknown = await server.api('GET', '/v1/projects/shop/logs?service=three');
  expect(unknown.body).toMatchObject({ code: 'not_found', detail: expect.stringContaining('site, one, two') });
  for (const [body, status] of [
    [{ service: 'three' }, 404],
    [{ service: 'site' }, 400],
    [{ servce: 'one' }, 400],
  ])
    expect((await server.api('POST', '/v1/projects/shop/restart', body)).status).toBe(status);

  const before = await read();
  const { deployment } = await shiponce.json(['restart', 'shop', '--service', 'one']);
  expect(deployment).toMatchObject({ kind: 'restart', live: true, buildingAt: null });
  const after = await read();
  expect([after[0].boot === before[0].boot, after[1].boot === before[1].boot]).toEqual([false, true]);

  await server.api('PATCH', '/v1/projects/shop/env', { WORD: 'new' });
  await restart(server, { service: 'one' });
  expect((await read()).map(({ word }) => word)).toEqual(['new', 'new']);
  expect((await server.api('GET', '/v1/projects/shop/env')).body.pending).toEqual([]);

  await server.api('PATCH', '/v1/projects/shop', { sleepAfterSeconds: 600 });
  expect((await server.api('PATCH', '/v1/projects/shop', {})).body.project.sleepAfterSeconds).toBe(600);
});

onEachDatabase('a restart', (dialect) => {
  test('builds only for changed env, and never goes over a running publish', async () => {
    const [barrier, server] = [await startBarrier(), await testServer({ dialect })];
    await server.api('PATCH', '/v1/projects/shop/env', barrier.env);
    const app = (version) => nodeApp(version, { build: 'node wait.js build' });
    await server.deploy('shop', app(1));
    expect((await restart(server)).status).toBe('succeeded');
    expect(barrier.arrivals('build')).toHaveLength(1);

    barrier.hold('build');
    const { body } = await server.publish('shop', app(2));
    await expect.poll(() => barrier.arrivals('build')).toHaveLength(2);
    await server.api('PATCH', '/v1/projects/shop/env', { WORD: 'new' });
    const refused = await server.api('POST', '/v1/projects/shop/restart', {});
    expect(refused.body).toMatchObject({ code: 'publish_in_progress', sameInputs: false });
    barrier.release('build');
    const second = await server.finished(body.deployment.id);

    expect(await restart(server)).toMatchObject({ live: true, source: second.source, buildingAt: expect.any(String) });
    expect(barrier.arrivals('build')).toHaveLength(3);
  });
});
