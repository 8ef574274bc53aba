import { expect, test } from 'vitest';
import { postgresUrl } from '../support/databases.js';
import { gatedSite } from '../support/gated-site.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';
import { databaseBehindProxies } from './connections.js';

test.skipIf(!postgresUrl)('with every notice lost, publishes and cancels still cross processes', async () => {
  const { addNetwork } = await databaseBehindProxies();
  const network = await addNetwork();
  network.drop(({ listens }) => listens);
  const front = await testServer({ SHIPONCE_DATABASE_URL: network.url, SHIPONCE_ROLES: 'api,gateway' });
  await testServer({
    ...front.env,
    SHIPONCE_ROLES: 'orchestrator',
    SHIPONCE_INSTANCE: 'worker',
    SHIPONCE_PARALLEL_BUILDS: '1',
  });

  const { id } = (await front.publish('shop', gatedSite('never').files)).body.deployment;
  await expect.poll(async () => (await front.api('GET', `/v1/deployments/${id}/logs`)).body).toContain('at the gate');
  await front.api('POST', `/v1/deployments/${id}/cancel`);

  // The only build slot is free again once the worker has found out.
  const { status, url } = await front.deploy('shop', { 'index.html': 'polled' });
  expect(status).toBe('succeeded');
  expect((await visit(url)).text).toBe('polled');
  expect(network.hasLostTraffic()).toBe(true);
  network.mend();
});
