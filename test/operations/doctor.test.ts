import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { diagnose } from '../../src/doctor/doctor.js';
import { cliUser } from '../support/cli.js';
import { folder } from '../support/folders.js';
import { hasPebble, selfSigned, testDns } from '../support/pebble.js';
import { freePort } from '../support/ports.js';
import { startReceiver } from '../support/receiver.js';
import { testServer } from '../support/server.js';
import { startSmtp } from '../support/smtp.js';

const machine = async (env) => ({
  SHIPONCE_DATA_DIR: folder(),
  SHIPONCE_RUNTIME: 'process',
  SHIPONCE_API_PORT: String(await freePort()),
  SHIPONCE_GATEWAY_PORT: String(await freePort()),
  ...env,
});

/** Each check's `status: detail`, by name. */
const findings = async (env) =>
  Object.fromEntries(
    (await diagnose(await machine(env))).map(({ name, status, detail }) => [name, `${status}: ${detail}`]),
  );

test('a new machine passes, and is left as it was', async () => {
  const parent = folder();
  const { exitCode, stdout } = await cliUser(await machine({ SHIPONCE_DATA_DIR: join(parent, 'a/b') }))(['doctor']);
  expect(stdout).toMatch(/^ok +blob store/m);
  expect(stdout).toMatch(/^ok +ports +No server is running/m);
  expect(exitCode).toBe(0);
  expect(readdirSync(parent)).toEqual([]);
});

test('a running server passes, unless the key or a port is not its own', async () => {
  const smtp = await startSmtp();
  onTestFinished(smtp.stop);
  const { env } = await testServer(smtp.env);
  const other = { SHIPONCE_SECRET_KEY: 'k'.repeat(32), SHIPONCE_API_PORT: String(await freePort()) };
  const mistaken = cliUser({ ...env, ...other })(['doctor', '--json']);
  const found = await findings(env);
  for (const name of ['settings', 'data folder', 'database', 'secret key', 'blob store', 'runtime', 'email']) {
    expect(found[name], name).toMatch(/^ok/);
  }
  expect(found.ports).toMatch(/^ok: The server is running/);

  const { exitCode, stdout } = await mistaken;
  const failed = JSON.parse(stdout).checks.filter(({ status }) => status === 'fail');
  expect(failed.map(({ name }) => name)).toEqual(['secret key', 'ports']);
  expect(exitCode).toBe(1);
});

test('each fault is found in one run, and names its setting', async () => {
  const taken = await startReceiver();
  const nowhere = `127.0.0.1:${await freePort()}`;
  const env = await machine({
    SHIPONCE_DOMIAN: 'example.com',
    SHIPONCE_DATABASE_URL: `postgres://me:hunter2@${nowhere}/shiponce`,
    SHIPONCE_S3_URL: `http://${nowhere}/bucket`,
    SHIPONCE_RUNTIME: 'docker',
    DOCKER_HOST: `unix://${folder()}/none.sock`,
    SHIPONCE_API_PORT: String(taken.port),
    SHIPONCE_HTTPS_PORT: String(await freePort()),
    SHIPONCE_ACME_EMAIL: 'me@example.com',
    SHIPONCE_ACME_DIRECTORY: `http://${nowhere}/dir`,
    SHIPONCE_SMTP_URL: `smtp://me:hunter2@${nowhere}`,
  });
  const { exitCode, stdout } = await cliUser(env)(['doctor']);
  expect(stdout).toMatch(/^warn +settings .*SHIPONCE_DOMIAN/m);
  expect(stdout).toMatch(/^fail +database .*SHIPONCE_DATABASE_URL/m);
  expect(stdout).toMatch(/^fail +blob store .*SHIPONCE_S3_ACCESS_KEY_ID/m);
  expect(stdout).toMatch(/^fail +runtime .*DOCKER_HOST/m);
  expect(stdout).toMatch(/^fail +ports +Another program .*SHIPONCE_API_PORT/m);
  expect(stdout).toMatch(/^fail +certificates .*SHIPONCE_ACME_DIRECTORY/m);
  expect(stdout).toMatch(/^fail +email .*SHIPONCE_SMTP_URL/m);
  expect(stdout).not.toContain('hunter2');
  expect(exitCode).toBe(1);
});

test('a bad setting, a data folder that cannot be made and a damaged database fail', async () => {
  expect(await findings({ SHIPONCE_API_PORT: 'eighty' })).toEqual({
    settings: expect.stringMatching(/^fail.*API_PORT/s),
  });
  const directory = folder({ file: '' });
  expect((await findings({ SHIPONCE_DATA_DIR: join(directory, 'file/data') }))['data folder']).toMatch(/^fail/);
  writeFileSync(join(directory, 'shiponce.db'), 'no database '.repeat(100));
  expect((await findings({ SHIPONCE_DATA_DIR: directory })).database).toMatch(/^fail.*restore a backup/);
});

describe.skipIf(!hasPebble)('with a domain', () => {
  test('its records and its certificate are checked', async () => {
    const [dns, { cert, key }] = [await testDns(), await selfSigned('DNS:*.apps.test')];
    const env = {
      SHIPONCE_DOMAIN: 'apps.test',
      SHIPONCE_API_DOMAIN: 'api.test',
      SHIPONCE_DNS_SERVERS: dns.address,
      SHIPONCE_HTTPS_PORT: String(await freePort()),
      SHIPONCE_TLS_CERT: cert,
      SHIPONCE_TLS_KEY: key,
    };
    expect(await findings(env)).toMatchObject({
      dns: 'ok: *.apps.test is at 127.0.0.1. api.test is at 127.0.0.1.',
      certificates: expect.stringMatching(/^warn.*Replace it soon/),
    });
    await dns.breakName('api.test');
    expect(await findings({ ...env, SHIPONCE_DOMAIN: 'other.test' })).toMatchObject({
      dns: expect.stringMatching(/^fail.*api\.test/),
      certificates: expect.stringMatching(/^fail.*apps need \*\.other\.test/),
    });
  });
});
