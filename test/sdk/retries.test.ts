import { describe, expect, test } from 'vitest';
import { nodeTransport } from '../../src/clients/cli/node-transport.js';
import { createClient } from '../../src/clients/sdk/index.js';
import { fetchTransport } from '../../src/clients/sdk/transport.js';
import { gatedSite } from '../support/gated-site.js';
import { freePort } from '../support/ports.js';
import { sharedServer } from '../support/shared-server.js';
import { faultyProxy } from './faulty-proxy.js';
import { recorder } from './recorder.js';

const server = sharedServer();
const source = { files: { 'index.html': 'hi' } };

describe.each([
  ['fetch', fetchTransport],
  ['node', nodeTransport],
])('over %s', (name, transport) => {
  const through = ({ url }, options = {}) => createClient({ url, token: server.token, transport, ...options });

  test('a forced publish whose answers are lost or refused deploys once', async () => {
    const faults = ['lose-answer', 429, 503];
    const proxy = await faultyProxy(server.url, (_, count) => faults[count - 1]);
    const client = through(proxy);

    const result = await client.publish(`lost-${name}`, { source, force: true });

    expect(result.shipped).toBe(true);
    const keys = proxy.requests.flatMap((request) => request.headers['idempotency-key'] ?? []);
    expect(keys).toEqual(Array(4).fill(keys[0]));
    expect((await client.deployments.list(`lost-${name}`)).deployments).toHaveLength(1);
  });

  test('a request that is unsafe to repeat is sent once, and the error says it may have happened', async () => {
    const client = through(await faultyProxy(server.url, (_, count) => count === 1 && 'lose-answer'));

    await expect(client.tokens.create({ name })).rejects.toThrow('may have been carried out');

    expect((await client.tokens.list()).filter((token) => token.name === name)).toHaveLength(1);
  });

  test('a stream that is cut and then stalls resumes, with each log line once', async () => {
    const site = gatedSite('hi');
    const faults = ['cut', 'stall'];
    const streams = (request) => request.url.endsWith('/events');
    const proxy = await faultyProxy(server.url, (request) => streams(request) && faults.shift(), 'data:');
    const direct = through(server);
    const { deployment } = await direct.start.publish(`stream-${name}`, { source: { files: site.files } });
    await expect.poll(() => direct.deployments.logs(deployment.id)).toContain('at the gate');
    const seen = recorder();

    const watchful = through(proxy, { stallSeconds: 0.5 });
    await expect.poll(() => watchful.whoami()).toBeDefined();

    const following = watchful.follow(deployment.id, seen);
    await expect.poll(() => proxy.requests.filter(streams).length).toBeGreaterThan(2);
    site.open();

    expect((await following).outcome).toBe('succeeded');
    expect(seen.log()).toBe(await direct.deployments.logs(deployment.id));
    expect(seen.of('reconnecting').length).toBeGreaterThan(0);
  });

  test('a server that was never there is reported without waiting for it', async () => {
    const url = `http://127.0.0.1:${await freePort()}`;
    await expect(through({ url }, { retrySeconds: 3600 }).whoami()).rejects.toMatchObject({
      code: 'unreachable',
      message: expect.stringContaining('shiponce serve'),
    });
  });

  test('something other than Shiponce is named as such', async () => {
    for (const status of [200, 302, 404, 503]) {
      const client = through(await faultyProxy(server.url, () => status), { retrySeconds: 0.1 });
      await expect(client.whoami()).rejects.toMatchObject({ code: 'unexpected_answer', status });
    }
  });
});

test('a refusal carries its code and the members of its problem document', async () => {
  const client = createClient(server);
  await client.publish('first', { source, slug: 'wanted' });

  await expect(client.publish('second', { source, slug: 'wanted' })).rejects.toMatchObject({
    code: 'slug_taken',
    status: 409,
    problem: { suggestion: expect.stringContaining('wanted') },
  });
});

test.each([
  { url: 'ship.example.com', token: 'a' },
  { url: 'http://host:port', token: 'a' },
  { url: 'http://127.0.0.1:1', token: 'a\nb' },
])('%j is refused before any request', (options) => {
  expect(() => createClient(options)).toThrow(expect.objectContaining({ code: 'invalid_options' }));
});

test('a name of dots cannot turn a request into another', async () => {
  const proxy = await faultyProxy(server.url, () => false);
  const removing = async () => createClient({ ...server, url: proxy.url }).domains.remove('shop', '..');

  await expect(removing()).rejects.toMatchObject({ code: 'invalid_request' });
  expect(proxy.requests).toEqual([]);
});
