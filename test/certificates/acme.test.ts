import { once } from 'node:events';
import { get } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/database/open.js';
import { newAccount, page } from '../support/accounts.js';
import { postgresUrl } from '../support/databases.js';
import { hasPebble, selfSigned, testAuthority, testDns } from '../support/pebble.js';
import { freePort } from '../support/ports.js';
import { testServer } from '../support/server.js';
import { visit as visitPlainly } from '../support/visit.js';

const DOMAINS = '/v1/projects/site/domains';

async function setUp(settings) {
  const dns = await testDns();
  const [httpPort, httpsPort] = [String(await freePort()), String(await freePort())];
  const authority = await testAuthority({ dns, httpPort });
  const server = await testServer({
    ...authority.settings,
    SHIPONCE_DOMAIN: 'apps.test',
    SHIPONCE_GATEWAY_PORT: httpPort,
    SHIPONCE_HTTPS_PORT: httpsPort,
    SHIPONCE_HEARTBEAT_SECONDS: '0.2',
    ...settings,
  });
  const { SHIPONCE_DATABASE_URL, SHIPONCE_DATA_DIR } = server.env;
  const database = await openDatabase(SHIPONCE_DATABASE_URL ?? join(SHIPONCE_DATA_DIR, 'shiponce.db'));
  onTestFinished(() => database.close());

  /** Checks the certificate as a browser would. */
  async function visit(servername, { path = '/', ca = authority.root } = {}) {
    const request = get({
      host: '127.0.0.1',
      port: httpsPort,
      servername,
      headers: { host: servername },
      path,
      ca,
      agent: false,
    });
    const [response] = await once(request, 'response');
    const serial = response.socket.getPeerCertificate().serialNumber;
    return { serial, status: response.statusCode, text: await text(response) };
  }
  const verify = (name) => server.api('POST', `${DOMAINS}/${name}/verify`);
  async function connect(name) {
    await dns.add((await server.api('POST', DOMAINS, { name })).body.domain.proof);
    await verify(name);
  }
  const rows = () => database.db.selectFrom('certificates').selectAll().orderBy('host').execute();
  const certificate = async () => (await server.api('GET', DOMAINS)).body.domains[0].certificate;
  const makeDue = (host) =>
    database.db.updateTable('certificates').set({ due_at: database.now }).where('host', '=', host).execute();
  return { dns, authority, server, visit, connect, rows, certificate, makeDue };
}

describe.skipIf(!hasPebble)('automatic certificates', () => {
  test.skipIf(!postgresUrl)('two orchestrators order once for a slug, a domain and the API, and renew', async () => {
    const { authority, server, visit, connect, rows, certificate, makeDue } = await setUp({
      dialect: 'postgres',
      SHIPONCE_API_DOMAIN: 'console.test',
      SHIPONCE_ROLES: 'api,gateway',
    });
    const orchestrate = (name) =>
      testServer({ ...server.env, SHIPONCE_INSTANCE: name, SHIPONCE_ROLES: 'orchestrator' });
    await Promise.all(['one', 'two'].map(orchestrate));

    const slug = 'a'.repeat(63);
    await server.deploy('site', page('hello'), { slug });
    expect((await visit(`${slug}.apps.test`)).text).toBe('hello');
    await server.api('POST', DOMAINS, { name: 'unproven.example' });
    await connect('shop.example');
    const before = await visit('shop.example');
    expect(before.text).toBe('hello');
    expect((await visit('console.test', { path: '/healthz' })).status).toBe(200);
    await expect(visit('stranger.apps.test')).rejects.toThrow();

    expect(await certificate()).toEqual({ expiresAt: expect.any(String), error: null });
    const stored = await rows();
    expect(stored.map(({ host }) => host)).toEqual([`${slug}.apps.test`, 'console.test', 'shop.example']);
    expect(JSON.stringify(stored)).not.toContain('PRIVATE KEY');
    for (const row of stored) expect((row.expires_at - row.due_at) / 3_600_000).toBeCloseTo(8, 0);
    expect(authority.orders()).toBe(3);

    await makeDue('shop.example');
    await expect.poll(async () => (await visit('shop.example')).serial, { interval: 200 }).not.toBe(before.serial);
    expect(authority.orders()).toBe(4);
  });

  test('a failed order is shown and backed off, a failed renewal keeps the certificate, a wildcard spares slugs', async () => {
    const wildcard = await selfSigned('DNS:*.apps.test');
    const { dns, authority, server, visit, connect, rows, certificate, makeDue } = await setUp({
      SHIPONCE_TLS_CERT: wildcard.cert,
      SHIPONCE_TLS_KEY: wildcard.key,
      SHIPONCE_API_DOMAIN: 'console.apps.test',
    });
    await server.deploy('site', page('hello'));
    expect((await visit('site.apps.test', { ca: wildcard.pem })).text).toBe('hello');

    async function failed(failures) {
      await expect.poll(rows).toMatchObject([{ host: 'shop.example', failures }]);
      const [row] = await rows();
      return Math.round((row.due_at - row.failed_at) / 60_000);
    }
    await dns.breakName('shop.example');
    await connect('shop.example');
    expect(await failed(1)).toBe(2);
    expect((await certificate()).error).toContain('Check that shop.example points at this server');
    await makeDue('shop.example');
    expect(await failed(2)).toBe(4);
    await server.api('POST', `${DOMAINS}/shop.example/verify`);
    expect(await failed(2)).toBe(2);
    expect(authority.orders()).toBe(2);

    await dns.mendName('shop.example');
    await makeDue('shop.example');
    await expect.poll(async () => (await visit('shop.example')).text, { interval: 200 }).toBe('hello');
    expect((await certificate()).error).toBeNull();

    process.kill(authority.pid, 'SIGKILL');
    await makeDue('shop.example');
    await failed(1);
    expect((await certificate()).error).toMatch(/ECONN/);
    expect((await visit('shop.example')).text).toBe('hello');
  });

  test('a preview is served over HTTP with no order, and asks for no password there', async () => {
    const { authority, server, visit } = await setUp();
    const files = { ...page('draft'), 'staff.html': 'staff', _headers: '/staff*\n  Basic-Auth: ann:hunter2' };
    const { body } = await server.api('POST', '/v1/projects/site/previews', { source: { files } });
    const { url, warnings } = await server.finished(body.deployment.id);
    expect(warnings).toMatchObject([{ code: 'preview_without_https' }]);
    expect(await visitPlainly(url)).toMatchObject({ status: 200, text: 'draft' });
    expect((await visitPlainly(url, '/staff')).status).toBe(403);

    await server.deploy('site', page('live'));
    expect((await visit('site.apps.test')).text).toBe('live');
    expect((await visitPlainly(url, '/', { headers: { host: 'site.apps.test' } })).status).toBe(308);
    expect(authority.orders()).toBe(1);
  });

  test("an account past its share waits, and holds up neither its renewals nor another's orders", async () => {
    const { authority, server, visit, rows, makeDue } = await setUp({ SHIPONCE_ACME_ACCOUNT_SLUGS: '1' });
    const [busy, other] = [await newAccount(server, 'busy'), await newAccount(server, 'other')];
    await busy.deploy('first', page('first'));
    const { serial } = await visit('first.apps.test');
    await busy.deploy('second', page('second'));
    const waiting = { host: 'second.apps.test', failures: 0, error: expect.stringContaining('ACME_ACCOUNT_SLUGS') };
    await expect.poll(rows).toContainEqual(expect.objectContaining(waiting));
    expect(authority.orders()).toBe(1);

    await other.deploy('third', page('third'));
    expect((await visit('third.apps.test')).text).toBe('third');
    await makeDue('first.apps.test');
    await expect.poll(async () => (await visit('first.apps.test')).serial, { interval: 200 }).not.toBe(serial);
  });

  test('a stop hands a hanging order back, and the next start finishes it', async () => {
    const { authority, server, visit, rows } = await setUp();
    process.kill(authority.pid, 'SIGSTOP');
    await server.deploy('site', page('hello'));
    await expect.poll(rows).toMatchObject([{ order_id: expect.any(String) }]);
    expect((await server.stop()).exitCode).toBe(0);
    expect(await rows()).toMatchObject([{ failures: 0 }]);

    process.kill(authority.pid, 'SIGCONT');
    await testServer(server.env);
    expect((await visit('site.apps.test')).text).toBe('hello');
  });
});
