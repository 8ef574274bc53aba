import { expect, onTestFinished, test } from 'vitest';
import { nodeApp } from '../scenarios/apps.js';
import { startVisitors } from '../scenarios/visitors.js';
import { gatedSite } from '../support/gated-site.js';
import { hasPostgres, startPostgres } from '../support/postgres.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

test.skipIf(!hasPostgres)('a publish outlasts a crash of PostgreSQL, and the live app serves meanwhile', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const server = await testServer({ SHIPONCE_DATABASE_URL: postgres.url });
  const { url } = await server.deploy('shop', nodeApp('old'));
  const site = gatedSite('new');
  const { id } = (await server.publish('shop', site.files)).body.deployment;
  const log = async () => (await server.api('GET', `/v1/deployments/${id}/logs`)).body;
  await expect.poll(log).toContain('at the gate');

  const visitors = startVisitors(url, { clients: 5 });
  onTestFinished(visitors.stop);
  await postgres.stop('immediate');
  site.open();
  const refused = await server.publish('blog', { 'index.html': 'later' });
  expect(refused).toMatchObject({ status: 503, body: { code: 'unavailable' } });
  expect(refused.headers.get('retry-after')).toBe('1');
  const before = visitors.seen.requests;
  await expect.poll(() => visitors.seen.requests).toBeGreaterThan(before + 50);
  expect(await visitors.stop()).toMatchObject({ errors: [], versions: new Set(['old']) });

  await postgres.start();
  const read = async () => (await server.api('GET', `/v1/deployments/${id}`)).body.deployment?.status;
  await expect.poll(read).toBe('succeeded');
  expect((await visit(url)).text).toBe('new');
  expect(await log()).toContain('past the gate');
});
