import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { pruneExpired } from '../../src/supervise/prune.js';
import { nodeApp, startBarrier } from '../scenarios/apps.js';
import { appProcesses } from '../scenarios/processes.js';
import { testDatabase } from '../support/databases.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const served = async (url) => JSON.parse((await visit(url)).text);

function withDatabase({ env }, work) {
  const database = new Sqlite(join(env.SHIPONCE_DATA_DIR, 'shiponce.db'), { timeout: 30_000 });
  try {
    return work(database);
  } finally {
    database.close();
  }
}

test("a dead owner's release command is ended before the next publish runs its own", async () => {
  const barrier = await startBarrier();
  const api = await testServer({ SHIPONCE_ROLES: 'api,gateway' });
  const orchestrator = (name) => testServer({ ...api.env, SHIPONCE_ROLES: 'orchestrator', SHIPONCE_INSTANCE: name });
  const doomed = await orchestrator('doomed');
  await api.api('PATCH', '/v1/projects/shop/env', barrier.env);
  barrier.hold('release');
  const { body } = await api.publish('shop', nodeApp(1, { release: 'node wait.js release' }));
  await expect.poll(() => barrier.arrivals('release')).toHaveLength(1);
  await orchestrator('survivor');
  await doomed.stop('SIGKILL');
  await api.api('POST', `/v1/deployments/${body.deployment.id}/cancel`);

  await api.publish('shop', nodeApp(2, { release: 'node wait.js release' }));

  await expect.poll(() => barrier.arrivals('release')).toHaveLength(2);
  expect(barrier.arrivals('release')).toMatchObject([{ gone: true }, { gone: false }]);
});

test('renames and rollbacks push no release out, and restart nothing that is unchanged', async () => {
  const server = await testServer({ SHIPONCE_KEEP_RELEASES: '2', SHIPONCE_KEEP_DEPLOYMENTS: '3' });
  const first = await server.deploy('shop', nodeApp(1));
  const { boot } = await served((await server.deploy('shop', nodeApp(2))).url);
  const act = async (action, body) =>
    server.finished((await server.api('POST', `/v1/projects/shop/${action}`, body)).body.deployment.id);
  let renamed;
  for (let count = 0; count < 12; count++) renamed = await act('rename', { slug: `shop-${count}` });
  expect((await served(renamed.url)).boot).toBe(boot);

  const history = async () => (await server.api('GET', '/v1/projects/shop/deployments')).body.deployments;
  await expect.poll(async () => (await history()).map(({ number }) => number)).toEqual([14, 13, 12, 2, 1]);
  expect((await served((await act('rollback', { deploymentId: first.id })).url)).version).toBe('1');
});

test('a gateway that is cut off is named, and what it routes to is kept for it, within a bound', async () => {
  const server = await testServer({ SHIPONCE_DRAIN_SECONDS: '0.1', SHIPONCE_SILENT_GATEWAY_SECONDS: '600' });
  const running = () => appProcesses(server.env.SHIPONCE_DATA_DIR);
  await server.deploy('shop', nodeApp(1));
  const [old] = await running();
  const age = (ms) =>
    withDatabase(server, (db) => db.exec(`update gateways set seen_at = seen_at - ${ms} where id = 'edge'`));
  withDatabase(server, (db) =>
    db.exec(`insert into gateways (id, version, draining, seen_at)
      select 'edge', version, '[]', (select promoted_at from deployments) from route_clock`),
  );

  const second = await server.deploy('shop', nodeApp(2));
  expect(second).toMatchObject({
    status: 'succeeded',
    warnings: [{ code: 'gateways_behind', message: expect.stringContaining('edge') }],
  });
  // The gateway never heard of the third, so that one goes as soon as it is replaced.
  const before = await server.deploy('shop', nodeApp(3)).then(running);
  await server.deploy('shop', nodeApp(4));
  await expect.poll(async () => (await running()).length, { interval: 200 }).toBeLessThanOrEqual(before.length);
  expect(await running()).toContain(old);

  age(600_000);
  await expect.poll(running, { interval: 200 }).toHaveLength(1);
});

test.each([
  ['closes its listener', 'server.close(); server.closeAllConnections(); setInterval(() => {}, 1000)'],
  ['blocks its event loop', 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)'],
])('an app that %s is noticed by its visits, and started again', async (_, fault) => {
  const server = await testServer({ SHIPONCE_UNRESPONSIVE_SECONDS: '2' });
  const files = nodeApp(1);
  files['server.js'] +=
    `process.on('SIGUSR2', () => { console.log('broken now'); setImmediate(() => { ${fault} }); });`;
  const { url } = await server.deploy('shop', files);
  const { boot } = await served(url);
  const log = async () => (await server.api('GET', '/v1/projects/shop/logs')).body;
  process.kill((await appProcesses(server.env.SHIPONCE_DATA_DIR))[0], 'SIGUSR2');
  await expect.poll(log).toContain('broken now');

  await visit(url);

  await expect.poll(async () => (await served(url)).boot).not.toBe(boot);
  expect(await log()).toContain('no longer answered');
});

test("apps are supervised again after their runtime's id has changed", async () => {
  const first = await testServer();
  const { url } = await first.deploy('shop', nodeApp(1));
  const { boot } = await served(url);
  await first.stop('SIGKILL');
  withDatabase(first, (db) => db.exec(`update instances set scope = 'the id before'`));
  await testServer(first.env);

  await visit(url, '/exit');

  await expect.poll(async () => (await served(url)).boot).not.toBe(boot);
});

test('a volume that cannot be removed keeps no other from it, and is tried again', async () => {
  const database = await testDatabase();
  const { db } = database;
  for (const id of ['stuck', 'free']) {
    await db
      .insertInto('projects')
      .values({ id, account_id: 'admin', name: id, created_at: 0, deleted_at: 0 })
      .execute();
    await db.insertInto('volumes').values({ id, project_id: id, service: 'web', owner: '', path: 'data' }).execute();
  }
  const prune = (remove) =>
    pruneExpired({
      database,
      config: { silentGatewaySeconds: 600 },
      publishing: { slugHoldMs: 0 },
      runtime: { volumes: { remove } },
      databases: { remove: async () => {} },
      logger: pino({ level: 'silent' }),
    }).then(() => db.selectFrom('projects').select('id').execute());

  expect(await prune(async ({ id }) => id === 'stuck' && Promise.reject(new Error('in use')))).toEqual([
    { id: 'stuck' },
  ]);
  expect(await prune(async () => {})).toEqual([]);
});
