import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/database/open.js';
import { newAccount, newToken, outcome, page, signedIn } from '../support/accounts.js';
import { onEachDatabase } from '../support/databases.js';
import { freePort } from '../support/ports.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const whoami = async (caller) => outcome(await caller.api('GET', '/v1/whoami'));

onEachDatabase('two API processes', (dialect) => {
  test('revoking, suspending and the request rate hold in both at once', async () => {
    const first = await testServer({ dialect });
    const second = await testServer({
      ...first.env,
      SHIPONCE_INSTANCE: 'second',
      SHIPONCE_ROLES: 'api',
      SHIPONCE_API_PORT: String(await freePort()),
    });
    const ada = await newAccount(first, 'ada');
    const change = (patch) => first.api('PATCH', `/v1/accounts/${ada.id}`, patch);

    const token = await newToken(first, ada);
    expect(await whoami(signedIn(second, token.token))).toBe('200');
    expect((await ada.api('DELETE', `/v1/tokens/${token.id}`)).status).toBe(204);
    expect(await whoami(signedIn(second, token.token))).toBe('401 unauthorized');

    const { url } = await ada.deploy('site', page('ada'));
    const bystander = await first.deploy('other', page('other'));
    const there = signedIn(second, ada.token);
    expect((await change({ suspended: true })).body.account.suspended).toBe(true);
    expect(outcome(await there.publish('site', page('more')))).toBe('403 account_suspended');
    expect((await visit(url)).status).toBe(404);
    expect((await visit(bystander.url)).text).toBe('other');
    await change({ suspended: false });
    expect((await visit(url)).text).toBe('ada');
    expect(await whoami(there)).toBe('200');

    await change({ limits: { requestsPerMinute: 2 } });
    const answers = await Promise.all([ada, there, ada, there, ada, there].map((via) => via.api('GET', '/v1/whoami')));
    const refused = answers.filter(({ status }) => status !== 200);
    expect(refused.map(outcome)).toEqual(Array(4).fill('429 rate_limited'));
    for (const { headers } of refused) expect(Number(headers.get('retry-after'))).toBeGreaterThan(0);
    await change({ limits: { requestsPerMinute: 3 } });
    expect(await whoami(there)).toBe('200');
  });
});

test('a token is stored hashed, expires, and makes none that outlives or outranks it', async () => {
  const server = await testServer();
  const ada = await newAccount(server, 'ada');
  const hour = await newToken(server, ada, { expiresInSeconds: 3600 });
  const mint = (maker, body, path = '/v1/tokens') => maker.api('POST', path, { name: 'child', ...body });

  expect((await mint(hour)).body.token.expiresAt).toBe(hour.expiresAt);
  expect(outcome(await mint(hour, { expiresInSeconds: 3601 }))).toBe('403 forbidden');
  expect(outcome(await mint(hour, { expiresInSeconds: 60 }))).toBe('201');
  expect(outcome(await mint(ada, { projects: 'site' }))).toBe('400 invalid_request');
  const adminHour = await newToken(server, server, { expiresInSeconds: 3600 });
  expect((await mint(adminHour, {}, `/v1/accounts/${ada.id}/tokens`)).body.token.expiresAt).toBe(adminHour.expiresAt);
  const adminsButton = await newToken(server, server, { project: 'site' });
  expect(outcome(await mint(adminsButton))).toBe('403 forbidden');
  expect(outcome(await adminsButton.api('GET', '/v1/accounts'))).toBe('403 forbidden');

  const brief = await newToken(server, ada, { expiresInSeconds: 0.05 });
  await expect.poll(() => whoami(brief)).toBe('401 unauthorized');
  const { tokens } = (await ada.api('GET', '/v1/tokens')).body;
  expect(tokens.map(({ id }) => id)).toContain(hour.id);
  expect(tokens.map(({ id }) => id)).not.toContain(brief.id);

  const database = await openDatabase(join(server.env.SHIPONCE_DATA_DIR, 'shiponce.db'));
  onTestFinished(() => database.close());
  const stored = JSON.stringify(await database.db.selectFrom('tokens').selectAll().execute());
  expect(stored).toContain(hour.id);
  expect(stored + server.output()).not.toContain(hour.token.slice(-32));

  expect((await server.api('DELETE', `/v1/tokens/${hour.id}`)).status).toBe(200);
  expect(await whoami(hour)).toBe('401 unauthorized');
});

test("a browser's token: listed origins, its own project and previews, and a refusal before the body", async () => {
  const origin = 'https://builder.example';
  const server = await testServer({ SHIPONCE_CORS_ORIGINS: `http://other.example, ${origin}/` });
  const button = await newToken(server, await newAccount(server, 'ada'), { project: 'café' });
  const path = `/v1/projects/${encodeURIComponent('cafe\u0301')}`;

  const preflight = (from) =>
    fetch(`${server.url}${path}/env`, {
      method: 'OPTIONS',
      headers: { origin: from, 'access-control-request-method': 'PATCH' },
    });
  const { headers } = await preflight(origin);
  expect(headers.get('access-control-allow-origin')).toBe(origin);
  expect(headers.get('access-control-allow-methods')).toContain('PATCH');
  for (const name of ['Authorization', 'Content-Type', 'Idempotency-Key', 'Shiponce-Client', 'Last-Event-ID']) {
    expect(headers.get('access-control-allow-headers')).toContain(name);
  }
  expect((await preflight('https://builder.example.org')).headers.has('access-control-allow-origin')).toBe(false);

  const source = { files: page('hello') };
  const published = await button.api('POST', `${path}/publish`, { source }, { origin, 'shiponce-client': 'workspace' });
  expect(published.headers.get('access-control-allow-origin')).toBe(origin);
  expect(published.body.deployment.startedBy).toEqual({ token: 'test', via: 'workspace', address: '127.0.0.1' });
  const preview = (await button.api('POST', `${path}/previews`, { source })).body.deployment;
  expect((await button.finished(preview.id)).status).toBe('succeeded');
  expect(outcome(await button.publish('café2', page('hello')))).toBe('404 not_found');
  expect((await button.api('GET', '/v1/whoami')).body).toMatchObject({ account: { email: null }, usage: null });

  for (const target of [`${path}/publish`, '/v1/sources', '/no-such-route']) {
    const unfinished = request(server.url + target, {
      method: 'POST',
      headers: { origin, 'content-type': 'application/json', 'content-length': 1000 },
    });
    unfinished.write('{');
    const [response] = await once(unfinished, 'response');
    unfinished.destroy();
    expect(response.statusCode).toBe(401);
    expect(response.headers).toMatchObject({ 'www-authenticate': 'Bearer', 'access-control-allow-origin': origin });
  }
});

test('revoking a token ends the streams that it opened', async () => {
  const server = await testServer({ SHIPONCE_ROLES: 'api' });
  const token = await newToken(server, server);
  const { deployment } = (await token.publish('site', page('never built'))).body;
  const stream = await fetch(`${server.url}/v1/deployments/${deployment.id}/events`, { headers: token.headers });
  expect(stream.status).toBe(200);
  await server.api('DELETE', `/v1/tokens/${token.id}`);
  await expect(stream.text()).rejects.toThrow('terminated');
});

test("replacing the admin token ends what it made in the admin's account, unless it was rotated", async () => {
  let server = await testServer({ SHIPONCE_ADMIN_TOKEN: '' });
  const file = join(server.env.SHIPONCE_DATA_DIR, 'admin-token');
  const first = signedIn(server, readFileSync(file, 'utf8').trim());
  const child = await newToken(server, first);
  const grandchild = await newToken(server, child, { project: 'site' });
  const customer = await newAccount(first, 'ada');
  expect((await first.api('DELETE', '/v1/tokens/admin')).body.detail).toContain('delete admin-token');
  expect(outcome(await child.api('POST', '/v1/tokens/admin/rotate'))).toBe('403 forbidden');
  const rotated = { token: (await first.api('POST', '/v1/tokens/admin/rotate')).body.secret };
  async function working(SHIPONCE_ADMIN_TOKEN) {
    await server.stop();
    server = await testServer({ ...server.env, SHIPONCE_ADMIN_TOKEN });
    const names = [];
    for (const [name, { token }] of Object.entries({ first, rotated, child, grandchild, customer })) {
      if ((await whoami(signedIn(server, token))) === '200') names.push(name);
    }
    return names;
  }

  rmSync(file);
  expect(await working('')).toEqual(['customer']);
  expect((await signedIn(server, readFileSync(file, 'utf8').trim()).api('GET', '/v1/tokens')).body.tokens).toEqual([]);
  expect(await working(rotated.token)).toEqual(['rotated', 'child', 'grandchild', 'customer']);
});
