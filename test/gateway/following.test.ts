import { join } from 'node:path';
import { sql } from 'kysely';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { insertRelease } from '../../src/releases/release.js';
import { readGateways, waitForGateways } from '../../src/routing/acknowledgements.js';
import { markRouteChanged } from '../../src/routing/changes.js';
import { onEachDatabase, testDatabase } from '../support/databases.js';
import { echoApp, fileStore, gatewayConfig, manualApp, visitorOf } from '../support/gateway.js';

// Workers run the built files.
const { startGateway } = await import(join(process.env.SHIPONCE_TEST_BUILD, 'gateway/start-gateway.js'));
const signal = new AbortController().signal;
const SERVER = { type: 'server', runtime: 'process', artifact: 'app' };

/** A database whose rows the test writes as an orchestrator would, and a way to start gateways on it. */
async function installation(dialect) {
  const database = await testDatabase(dialect);
  const store = fileStore();
  const warnings = [];
  let number = 0;

  async function change(id, write) {
    await database.transaction(async (tx) => {
      await write(tx.db);
      await markRouteChanged(tx, id);
    });
    await waitForGateways(database, signal);
  }
  const promote = (id, release, instance, promotedAgo = 0) =>
    change(id, async (db) => {
      const live = `d${++number}`;
      const project = { id, account_id: 'admin', name: id, slug: id, live_id: live, created_at: 0 };
      await db
        .insertInto('projects')
        .values(project)
        .onConflict((on) => on.column('id').doUpdateSet({ live_id: live }))
        .execute();
      const kind = { kind: 'publish', status: 'succeeded', inputs: '', trust: 'tenant', created_at: 0 };
      const released = { release_id: release && live, promoted_at: database.fromNow(-promotedAgo) };
      await db
        .insertInto('deployments')
        .values({ id: live, project_id: id, number, ...kind, ...released })
        .execute();
      if (release) {
        const artifact = { id: live, project_id: id, inputs: '', location: '', fence: 0 };
        await db.insertInto('artifacts').values(artifact).execute();
        const service = { name: 'web', type: 'web', path: '/', artifact, site: release.files && release };
        await insertRelease({ db }, id, { id: live, services: [service] });
      }
      if (instance)
        await db
          .insertInto('instances')
          .values({ id: live, deployment_id: live, project_id: id, service: 'web', scope: 'here', ...instance })
          .execute();
    });
  async function start(settings) {
    const config = await gatewayConfig(settings);
    const logger = pino({ level: 'warn' }, { write: (line) => warnings.push(line) });
    const certificates = { onChange: () => () => {} };
    const gateway = await startGateway({ id: `g${++number}`, config, database, reader: store, certificates, logger });
    onTestFinished(gateway.stop);
    return { ...gateway, ...visitorOf(config.gatewayPort) };
  }
  return {
    database,
    warnings,
    change,
    promote,
    start,
    site: (id, files, promotedAgo) => promote(id, store.release(files), undefined, promotedAgo),
    update: (table, values) => change('app', (db) => db.updateTable(table).set(values).execute()),
  };
}

const readyAt = (name, app) => ({ name, state: 'ready', addresses: JSON.stringify([app.address]) });

onEachDatabase('a gateway', (dialect) => {
  test('serves exactly what is live, by the time that it acknowledges', async () => {
    const { database, site, promote, update, change, start } = await installation(dialect);
    await site('app', { 'index.html': 'one' });
    const gateway = await start();
    const served = async (host) => {
      const { status, text } = await gateway.get('/', { host });
      return status === 200 ? text : status;
    };
    expect(await served()).toBe('one');
    await site('app', { 'index.html': 'two' });
    expect(await served()).toBe('two');

    const domain = { name: 'example.com', project_id: 'app', proof: '', created_at: 0 };
    await change('app', (db) => db.insertInto('domains').values(domain).execute());
    expect(await served('example.com')).toBe(404);
    await update('domains', { verified_at: 1 });
    expect(await served('example.com')).toBe('two');

    for (const [table, column] of [
      ['accounts', 'suspended_at'],
      ['projects', 'expires_at'],
      ['projects', 'deleted_at'],
    ]) {
      await update(table, { [column]: 1 });
      expect([await served(), await served('example.com')], column).toEqual([404, 404]);
      await update(table, { [column]: null });
      expect(await served()).toBe('two');
    }
    await update('projects', { slug: 'moved', expires_at: database.fromNow(3_600_000) });
    expect([await served(), await served('moved.localhost')]).toEqual([404, 'two']);
    await promote('app', null);
    expect(await served('moved.localhost')).toBe(404);

    await expect.poll(gateway.stats).toMatchObject({ routes: 0, responses: { '2xx': 7, '4xx': 9 } });
    await gateway.stop();
    expect(await readGateways(database)).toEqual([]);
  });

  test('keeps hashed assets for the grace period, and not across an unpublish', async () => {
    const { site, promote, start } = await installation(dialect);
    const release = (n, hoursAgo) => site('app', { [`app-0a1b2c3${n}.js`]: 'code' }, hoursAgo * 3_600_000);
    for (const [n, hoursAgo] of [50, 30, 2, 1].entries()) await release(n, hoursAgo);
    const gateway = await start();
    const statuses = () =>
      Promise.all([0, 1, 2, 3].map(async (n) => (await gateway.get(`/app-0a1b2c3${n}.js`)).status));
    expect(await statuses()).toEqual([404, 200, 200, 200]);
    await promote('app', null);
    await release(4, 0);
    expect(await statuses()).toEqual([404, 404, 404, 404]);
  });

  test('reports a request that began before a switch as draining, and serves while routes cannot be read', async () => {
    const { database, warnings, promote, start } = await installation(dialect);
    const [gateway, old] = [await start(), await manualApp()];
    await promote('app', SERVER, readyAt('old', old));
    const [slow, answer] = [gateway.get('/'), await old.next()];
    await promote('app', SERVER, readyAt('new', await echoApp('new')));
    expect(await readGateways(database)).toMatchObject([{ draining: ['old'] }]);
    answer.end('old');
    await waitForGateways(database, signal, { instances: ['old'], isPatient: () => true });
    expect((await slow).text).toBe('old');

    await sql`alter table route_clock rename to away`.execute(database.db);
    database.announce('routes');
    await expect.poll(() => warnings.join()).toContain('cannot read routes');
    expect((await gateway.get('/')).text).toContain('"new"');
    await sql`alter table away rename to route_clock`.execute(database.db);
    await promote('app', null);
    expect((await gateway.get('/')).status).toBe(404);
  });

  test('holds requests until there is an instance, wakes it and keeps it awake', async () => {
    const { database, promote, update, start } = await installation(dialect);
    const row = () => database.db.selectFrom('instances').selectAll().executeTakeFirst();
    await promote('app', SERVER);
    await update('projects', { sleep_after_seconds: 1 });
    const gateway = await start();
    const requests = Promise.all(Array.from({ length: 100 }, () => gateway.get('/')));
    await expect.poll(() => gateway.stats().held).toBe(100);

    await promote('app', SERVER, { state: 'asleep' });
    await expect.poll(row).toMatchObject({ state: 'down', due_at: expect.any(Number) });
    await update('instances', { ...readyAt('awake', await echoApp()), last_request_at: 0 });
    expect(new Set((await requests).map(({ status }) => status))).toEqual(new Set([200]));
    await expect.poll(async () => (await row()).last_request_at).toBeGreaterThan(0);
  });
});

test('a port in use is refused with the setting to change, and leaves no row', async () => {
  const { database, start } = await installation('sqlite');
  await expect(start({ gatewayPort: (await echoApp()).port })).rejects.toThrow(/EADDRINUSE.*SHIPONCE_GATEWAY_PORT/);
  expect(await readGateways(database)).toEqual([]);
});
