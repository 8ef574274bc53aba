import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { faultyProxy } from '../sdk/faulty-proxy.js';
import { cliUser } from '../support/cli.js';
import { folder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { sharedServer } from '../support/shared-server.js';

const server = sharedServer();

test("the local server's token goes to its own address and to no other", async () => {
  const other = await faultyProxy(server.url, () => false);
  const shiponce = cliUser({ SHIPONCE_DATA_DIR: server.env.SHIPONCE_DATA_DIR });

  expect((await shiponce.json(['whoami'], { env: { SHIPONCE_URL: other.url } })).error.code).toBe('not_logged_in');
  expect(other.requests).toEqual([]);
  const SHIPONCE_URL = `http://localhost:${server.env.SHIPONCE_API_PORT}/`;
  expect((await shiponce.json(['whoami'], { env: { SHIPONCE_URL } })).account.admin).toBe(true);
});

test('a login is checked, kept private and forgotten at logout', async () => {
  const XDG_CONFIG_HOME = folder();
  const shiponce = cliUser({ XDG_CONFIG_HOME });

  expect((await shiponce.json(['login', server.url], { input: 'wrong\n' })).error.code).toBe('unauthorized');
  expect((await shiponce(['login', `${server.url}/#token=${server.token}`])).exitCode).toBe(0);
  expect((await shiponce.json(['whoami'])).url).toBe(server.url);
  expect(statSync(join(XDG_CONFIG_HOME, 'shiponce/login.json')).mode & 0o077).toBe(0);

  await shiponce(['logout']);
  expect(await shiponce(['list'])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('shiponce serve') });
});

test('a server that has stopped is named, with how to start it', async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  const SHIPONCE_DATA_DIR = folder({ 'local-login.json': JSON.stringify({ url, token: 'stale' }) });

  const { exitCode, stderr } = await cliUser({ SHIPONCE_DATA_DIR })(['publish', folder({ 'index.html': 'x' })]);

  expect(exitCode).toBe(1);
  expect(stderr).toMatch(new RegExp(`No answer from Shiponce at ${url}.*shiponce serve`));
});
