import { createParser } from 'eventsource-parser';
import { expect, test } from 'vitest';
import { nodeApp, startBarrier } from '../scenarios/apps.js';
import { onEachDatabase } from '../support/databases.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const site = (text) => ({ 'index.html': text });

function listen(server, id, headers) {
  const events = [];
  const parser = createParser({ onEvent: ({ id, data }) => events.push({ id, ...JSON.parse(data) }) });
  const ended = (async () => {
    const response = await fetch(`${server.url}/v1/deployments/${id}/events`, {
      headers: { authorization: `Bearer ${server.token}`, ...headers },
    });
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) parser.feed(text);
  })();
  return { events, ended, log: () => events.map((event) => event.text ?? '').join('') };
}

onEachDatabase('publishing over HTTP', (dialect) => {
  test('gives each answer of the contract', async () => {
    const server = await testServer({ dialect, SHIPONCE_ROLES: 'api,gateway' });
    const answers = await Promise.all([1, 2, 3].map(() => server.publish('My Café App', site('one'))));
    const [won, ...lost] = answers.toSorted((a, b) => a.status - b.status);
    const { id, url } = won.body.deployment;
    expect(won).toMatchObject({
      status: 202,
      body: { deployment: { project: 'My Café App', status: 'queued', slug: 'my-cafe-app', error: null } },
    });
    for (const { status, headers, body } of lost) {
      expect([status, headers.get('content-type')]).toEqual([409, expect.stringContaining('application/problem+json')]);
      expect(body).toMatchObject({ status: 409, code: 'publish_in_progress', deploymentId: id, sameInputs: true });
    }
    expect((await server.publish('My Café App', site('two'))).body).toMatchObject({
      deploymentId: id,
      sameInputs: false,
    });
    const queued = await server.publish('My Café App', site('two'), { ifBusy: 'queue' }, { 'idempotency-key': 'k' });
    expect(queued).toMatchObject({ status: 202, body: { behind: id } });
    expect(
      (await server.publish('My Café App', site('three'), { ifBusy: 'queue' }, { 'idempotency-key': 'k' })).status,
    ).toBe(422);

    const taken = await server.publish('rival', site('x'), { slug: 'my-cafe-app' });
    expect(taken).toMatchObject({
      status: 409,
      body: { code: 'slug_taken', suggestion: expect.stringMatching(/^my-cafe-app-/) },
    });
    expect(JSON.stringify(taken.body)).not.toMatch(new RegExp(`Café|${id}`));
    expect((await server.api('GET', `/v1/deployments/${id}?wait=0.1`)).body.deployment.status).toBe('queued');

    await testServer({ ...server.env, SHIPONCE_ROLES: 'orchestrator', SHIPONCE_INSTANCE: 'builder' });
    expect((await server.finished(queued.body.deployment.id)).status).toBe('succeeded');
    expect((await visit(url)).text).toBe('two');
    expect(await server.publish('My Café App', site('two'))).toMatchObject({
      status: 200,
      body: { alreadyLive: true },
    });
  });

  test('lists projects and history in pages', async () => {
    const server = await testServer({ dialect });
    for (const name of ['b', 'a_1', 'ax1']) await server.deploy(name, site(name));
    for (const version of [2, 3]) await server.deploy('b', site(`b${version}`));
    const get = async (path) => (await server.api('GET', `/v1/projects${path}`)).body;

    const first = await get('?limit=2');
    const second = await get(`?limit=2&cursor=${first.nextCursor}`);
    expect([...first.projects, ...second.projects].map((project) => project.name).sort()).toEqual(['a_1', 'ax1', 'b']);
    expect(second).toMatchObject({
      nextCursor: null,
      projects: [{ state: 'online', live: { number: 3 }, latest: { number: 3 }, running: null }],
    });
    expect((await get('?search=A_')).projects.map((project) => project.name)).toEqual(['a_1']);

    const newest = await get('/b/deployments?limit=2');
    const oldest = await get(`/b/deployments?limit=2&cursor=${newest.nextCursor}`);
    expect([...newest.deployments, ...oldest.deployments].map(({ number, live }) => [number, live])).toEqual([
      [3, true],
      [2, false],
      [1, false],
    ]);
  });
});

test('events come as they happen, resume where they left off, and do not keep the server from stopping', async () => {
  const barrier = await startBarrier();
  const server = await testServer();
  await server.api('PATCH', '/v1/projects/shop/env', barrier.env);
  barrier.hold('build');
  const { id } = (await server.publish('shop', nodeApp(1, { build: 'node wait.js build' }))).body.deployment;
  const first = listen(server, id);
  await expect.poll(first.log).toContain('reached build');
  await server.stop();
  await first.ended;

  const again = await testServer(server.env);
  const second = listen(again, id, { 'last-event-id': first.events.at(-1).id });
  await expect.poll(second.log).toContain('reached build');
  barrier.release('build');
  await second.ended;
  expect(second.events.at(-1)).toMatchObject({ type: 'status', deployment: { status: 'succeeded' } });
  const events = [...first.events, ...second.events];
  const ids = events.map((event) => Number(event.id));
  expect(ids).toEqual([...new Set(ids)].sort((a, b) => a - b));
  const statuses = events.flatMap((event) => event.deployment?.status ?? []);
  expect(statuses).toEqual([...new Set(statuses)]);
  expect(first.log() + second.log()).toBe((await again.api('GET', `/v1/deployments/${id}/logs`)).body);
});

test('the runtime log is followed through a republish', async () => {
  const server = await testServer();
  const { url } = await server.deploy('shop', nodeApp(1));
  const response = await fetch(`${server.url}/v1/projects/shop/logs?follow=true`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  let log = '';
  const reading = (async () => {
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) log += text;
  })();
  await visit(url, '/print', { method: 'POST', body: 'from the first' });
  await expect.poll(() => log).toContain('from the first');
  await server.deploy('shop', nodeApp(2));
  await visit(url, '/print', { method: 'POST', body: 'from the second' });
  await expect.poll(() => log).toContain('from the second');
  await server.stop();
  await reading;
});

test('bad requests get a problem document that names the cause', async () => {
  const server = await testServer();
  const source = { files: site('x') };
  for (const [method, path, body, code, cause] of [
    ['POST', '/v1/projects/shop/publish', undefined, 'invalid_request', 'body'],
    ['POST', '/v1/projects/shop/publish', { source: {} }, 'invalid_request', 'source'],
    ['POST', '/v1/projects/shop/publish', { source, slug: 'Not A Slug' }, 'invalid_request', 'lowercase'],
    ['POST', '/v1/projects/a%00b/publish', { source }, 'invalid_request', 'control characters'],
    ['POST', '/v1/projects/a~b/publish', { source }, 'invalid_request', 'previews'],
    ['POST', '/v1/projects/shop/publish', { source: { digest: 'a'.repeat(64) } }, 'source_not_found', 'again'],
    ['PATCH', '/v1/projects/shop/env', { 'NOT VALID': 'x' }, 'invalid_request', 'NOT VALID'],
    ['POST', '/v1/projects/shop/env/import', { dotenv: '# nothing' }, 'invalid_request', 'NAME=value'],
    ['GET', '/v1/projects/%zz', undefined, 'invalid_request', 'url'],
    ['GET', '/v1/deployments/d0', undefined, 'not_found', 'd0'],
    ['GET', '/v1/nowhere', undefined, 'not_found', 'openapi'],
  ]) {
    expect((await server.api(method, path, body)).body, path).toMatchObject({
      code,
      detail: expect.stringContaining(cause),
    });
  }
  expect((await server.api('GET', '/v1/projects')).body.projects).toEqual([]);
  expect(
    (await server.api('POST', '/v1/deployments/d0/cancel', undefined, { 'content-type': 'application/json' })).status,
  ).toBe(404);
  expect(
    (await server.api('GET', '/v1/openapi.json')).body.paths['/v1/projects/{project}/publish'].post.responses,
  ).toHaveProperty('202');
});
