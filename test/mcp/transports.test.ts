import { expect, test } from 'vitest';
import { folder } from '../support/folders.js';
import { gatedSite } from '../support/gated-site.js';
import { testServer } from '../support/server.js';
import { sharedServer } from '../support/shared-server.js';
import { httpAgent, stdioAgent } from './agents.js';

const server = sharedServer({ SHIPONCE_TRUSTED_PROXIES: '127.0.0.1' });
const files = { 'index.html': 'hi' };

test.each([
  ['2024-11-05', { supportedProtocolVersions: ['2024-11-05'] }],
  ['2025-06-18', { supportedProtocolVersions: ['2025-06-18'] }],
  ['2026-07-28', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
])('protocol %s works over HTTP and stdio', async (version, options) => {
  const local = { SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token };
  for (const { client, call, finish } of [await httpAgent(server, options), await stdioAgent(local, options)]) {
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    expect((await finish(await call('publish', { project: version, files }))).live).toBe(true);
  }
});

test('over HTTP no tool reads a folder, and no session is kept', async () => {
  const { client, call } = await httpAgent(server);

  const answer = await call('publish', { project: 'stolen', directory: folder(files) });

  expect(answer).toMatchObject({ isError: true, text: expect.stringContaining('cannot read folders') });
  expect((await server.api('GET', '/v1/projects/stolen')).status).toBe(404);
  expect(client.transport.sessionId).toBeUndefined();
});

test("over HTTP the tools act with the caller's token, scope and address", async () => {
  const other = await server.deploy('other', files);
  const { secret } = (await server.api('POST', '/v1/tokens', { name: 'robot', project: 'mine' })).body;
  const { call, finish } = await httpAgent({ ...server, token: secret }, {}, { 'x-forwarded-for': '203.0.113.9' });

  const large = { ...files, 'large.txt': 'x'.repeat(5_000_000) };
  const { deployment } = await finish(await call('publish', { project: 'mine', files: large }));

  expect(deployment.startedBy).toEqual({ token: 'robot', via: 'agent', address: '203.0.113.9' });
  expect(await call('publish', { project: 'other', files })).toMatchObject({ isError: true, code: 'not_found' });
  expect(await call('get_logs', { deploymentId: other.id })).toMatchObject({ isError: true, code: 'not_found' });
  await expect(httpAgent({ ...server, token: 'wrong' })).rejects.toThrow();
});

test('a server that stops tells a waiting agent to keep waiting', async () => {
  const stopping = await testServer();
  const { call } = await httpAgent(stopping);
  const publishing = call('publish', { project: 'app', files: gatedSite('').files });
  await expect.poll(async () => (await call('get_logs', { project: 'app' })).text).toContain('at the gate');

  await stopping.stop();

  expect(await publishing).toMatchObject({ isError: false, outcome: 'still_running' });
});
