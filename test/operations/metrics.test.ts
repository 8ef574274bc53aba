import { expect, test } from 'vitest';
import { createMetrics } from '../../src/metrics/metrics.js';
import { newAccount, page } from '../support/accounts.js';
import { onEachDatabase, testDatabase } from '../support/databases.js';
import { gatedSite } from '../support/gated-site.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const samplesOf = (text) =>
  Object.fromEntries(
    Array.from(text.matchAll(/^(?:shiponce_)?([a-z]\S+) (\S+)$/gm), ([, name, value]) => [name, Number(value)]),
  );

test('the admin sees what has finished, what waits and what was served, with no names', async () => {
  const server = await testServer();
  const site = await server.deploy('confidential', page('hello'));
  await server.deploy('confidential', { 'notes.txt': 'no site' });
  await server.publish('confidential', gatedSite('never').files);
  await server.publish('confidential', page('next'), { ifBusy: 'queue' });
  await visit(site.url);

  const scrape = async () => (await server.api('GET', '/metrics')).body;
  await expect
    .poll(async () => samplesOf(await scrape()))
    .toMatchObject({
      projects: 1,
      database_up: 1,
      'deployments_total{status="succeeded"}': 1,
      'deployments_total{status="failed"}': 1,
      'deployments_active{status="building"}': 1,
      'deployments_active{status="queued"}': 1,
      queue_oldest_seconds: expect.toSatisfy((seconds) => seconds > 0),
      'gateways{state="alive"}': 1,
      'gateway_responses_total{class="2xx"}': 1,
      process_resident_memory_bytes: expect.any(Number),
    });
  expect(await scrape()).not.toContain('confidential');
  expect((await (await newAccount(server, 'tenant')).api('GET', '/metrics')).status).toBe(403);
});

onEachDatabase('metrics', (dialect) => {
  test('count each deployment once, across pages, simultaneous scrapes and late commits', async () => {
    const database = await testDatabase(dialect);
    const { db } = database;
    await db.insertInto('projects').values({ id: 'p', account_id: 'admin', name: 'p', created_at: 0 }).execute();
    const { now } = await db.selectNoFrom(database.now.as('now')).executeTakeFirst();
    const row = (number, end) => ({
      ...{
        id: `d${number}`,
        project_id: 'p',
        number,
        kind: 'publish',
        status: 'succeeded',
        inputs: '',
        trust: 'tenant',
      },
      ...{ created_at: end - 7000, building_at: end - 6000, releasing_at: end - 4000, finished_at: end },
    });
    const add = (rows) => db.insertInto('deployments').values(rows).execute();
    await add([row(0, now - 3_600_000), ...Array.from({ length: 1200 }, (_, index) => row(index + 1, now))]);

    const metrics = createMetrics({ database, gateway: undefined });
    await Promise.all([metrics.scrape(), metrics.scrape()]);
    await add([row(5000, now - 1)]);
    expect(samplesOf(await metrics.scrape())).toMatchObject({
      'deployments_total{status="succeeded"}': 1201,
      'deployment_stage_seconds_sum{stage="queued"}': 1201,
      'deployment_stage_seconds_sum{stage="building"}': 2 * 1201,
      'deployment_stage_seconds_sum{stage="releasing"}': 4 * 1201,
    });
  });
});
