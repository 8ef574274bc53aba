import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../src/config/config.js';
import { openDatabase } from '../../src/database/open.js';
import { emptyDatabase, onEachDatabase } from '../support/databases.js';
import { folder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { testServer } from '../support/server.js';

test('a bad setting is named', () => {
  expect(() => readConfig({ SHIPONCE_API_PORT: 'eighty' })).toThrow(/SHIPONCE_API_PORT/);
  expect(() => readConfig({ SHIPONCE_ROLES: 'api,gatway' })).toThrow(/SHIPONCE_ROLES.*gateway/);
  expect(() => readConfig({ SHIPONCE_LEASE_SECONDS: '10' })).toThrow(/SHIPONCE_HEARTBEAT_SECONDS must be below/);
  expect(readConfig({ SHIPONCE_HEARTBEAT_SECONDS: '0.25', SHIPONCE_DOMAIN: '' })).toMatchObject({
    heartbeatSeconds: 0.25,
    domain: 'localhost',
  });
});

test('a first start makes a token and a key that only its user can read, and logs neither', async () => {
  const server = await testServer({ SHIPONCE_ADMIN_TOKEN: '', SHIPONCE_DATA_DIR: join(folder(), 'new') });
  const path = (name) => join(server.env.SHIPONCE_DATA_DIR, name);
  for (const name of ['.', 'admin-token', 'secret.key', 'local-login.json'])
    expect(statSync(path(name)).mode & 0o077, name).toBe(0);
  const token = readFileSync(path('admin-token'), 'utf8').trim();
  expect((await server.api('GET', '/v1/projects', undefined, { authorization: `Bearer ${token}` })).status).toBe(200);
  expect(server.output()).not.toContain(token);
});

test('a second process under the same name, or on the same port, is refused', async () => {
  const { env } = await testServer();
  await expect(testServer(env)).rejects.toThrow(/already running as "main"/);
  await expect(testServer({ ...env, SHIPONCE_INSTANCE: 'second', SHIPONCE_ROLES: 'api' })).rejects.toThrow(
    /SHIPONCE_API_PORT/,
  );
});

test('a process without the api role can answer health checks', async () => {
  const port = await freePort();
  await testServer({ SHIPONCE_ROLES: 'gateway', SHIPONCE_METRICS_PORT: String(port) });
  expect((await fetch(`http://127.0.0.1:${port}/healthz`)).status).toBe(200);
});

onEachDatabase('starting', (dialect) => {
  test('with the wrong secret key is refused', async () => {
    const server = await testServer({ dialect, SHIPONCE_ROLES: 'orchestrator' });
    await expect(
      testServer({ ...server.env, SHIPONCE_INSTANCE: 'second', SHIPONCE_SECRET_KEY: 'x'.repeat(32) }),
    ).rejects.toThrow(/not the one that this database was set up with/);
  });

  test('on a schema from a newer version is refused', async () => {
    const location = await emptyDatabase(dialect);
    const database = await openDatabase(location);
    await database.db.updateTable('meta').set({ value: '999' }).where('key', '=', 'schema').execute();
    await database.close();
    await expect(openDatabase(location)).rejects.toThrow(/schema 999.*upgrade/);
  });
});
