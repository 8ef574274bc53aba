import { expect, test } from 'vitest';
import { newAccount, outcome, page } from '../support/accounts.js';
import { onEachDatabase } from '../support/databases.js';
import { testServer } from '../support/server.js';

onEachDatabase('accounts', (dialect) => {
  test('are paged, changed a field at a time, and held to their limits of projects and storage', async () => {
    const server = await testServer({
      dialect,
      SHIPONCE_ACCOUNT_PROJECTS: '2',
      SHIPONCE_ACCOUNT_BUILD_SECONDS: 'none',
    });
    const [ada, bob, cy] = await Promise.all(['ada', 'bob', 'cy'].map((name) => newAccount(server, name)));
    const first = (await server.api('GET', '/v1/accounts?limit=2')).body;
    const rest = (await server.api('GET', `/v1/accounts?limit=2&cursor=${first.nextCursor}`)).body;
    expect([...first.accounts, ...rest.accounts].map(({ name }) => name).sort()).toEqual(['ada', 'admin', 'bob', 'cy']);
    expect(rest.nextCursor).toBeNull();

    const change = (id, patch) => server.api('PATCH', `/v1/accounts/${id}`, patch);
    const patches = [{ limits: { parallelBuilds: 7 } }, { limits: { storageBytes: null } }, { name: 'Cy' }, {}];
    await Promise.all(patches.map((patch) => change(cy.id, patch)));
    expect((await server.api('GET', `/v1/accounts/${cy.id}`)).body.account).toMatchObject({
      name: 'Cy',
      email: 'cy@example.com',
      limits: { projects: 2, parallelBuilds: 7, storageBytes: null, buildSeconds: null },
    });
    expect(outcome(await change('admin', { suspended: true }))).toBe('403 forbidden');
    expect(outcome(await change('nobody', { suspended: true }))).toBe('404 not_found');
    expect(outcome(await change(cy.id, { name: 'a\0b' }))).toBe('400 invalid_request');

    const names = ['a', 'b', 'c', 'd', 'e'];
    const answers = await Promise.all(names.map((name) => ada.publish(name, page(name))));
    expect(answers.map(outcome).sort()).toEqual(['202', '202', ...Array(3).fill('403 limit_reached')]);
    expect(outcome(await ada.api('PATCH', '/v1/projects/f/env', { A: 'b' }))).toBe('403 limit_reached');
    expect((await ada.api('GET', '/v1/whoami')).body.usage.projects).toBe(2);
    const { id, project } = answers.find(({ status }) => status === 202).body.deployment;
    await ada.finished(id);
    await ada.finished((await ada.api('DELETE', `/v1/projects/${project}`)).body.deployment.id);
    expect(outcome(await ada.publish('g', page('g')))).toBe('202');
    for (const name of ['x', 'y', 'z']) expect(outcome(await server.publish(name, page(name)))).toBe('202');

    await change(bob.id, { limits: { storageBytes: 10_000 } });
    expect((await bob.deploy('big', page('a'.repeat(6000)))).status).toBe('succeeded');
    expect(outcome(await bob.publish('big', page('b'.repeat(6000))))).toBe('403 storage_limit_reached');
    expect((await bob.api('GET', '/v1/whoami')).body.usage.storageBytes).toBeGreaterThanOrEqual(6000);
  });
});

test('the default limits pass a burst of 100 publishes, and a freed or reserved slug is held back', async () => {
  const server = await testServer({ SHIPONCE_API_DOMAIN: 'console.localhost' });
  const [ada, bob] = await Promise.all(['ada', 'bob'].map((name) => newAccount(server, name)));
  const burst = await Promise.all(Array.from({ length: 100 }, () => ada.publish('shop', page('ada'))));
  expect(burst.map(outcome).filter((answer) => !/^(200|202|409 publish_in_progress)$/.test(answer))).toEqual([]);
  const accepted = burst.filter(({ status }) => status === 202);
  expect(accepted).toHaveLength(1);
  await ada.finished(accepted[0].body.deployment.id);

  for (const slug of ['api', 'www', 'console']) {
    expect(outcome(await bob.publish('site', page('bob'), { slug }))).toBe('422 slug_reserved');
  }
  await ada.deploy('shop', page('ada'), { slug: 'store' });
  expect(outcome(await bob.publish('site', page('bob'), { slug: 'shop' }))).toBe('409 slug_taken');
  expect((await ada.deploy('another', page('ada'), { slug: 'shop' })).status).toBe('succeeded');
  await ada.finished((await ada.api('DELETE', '/v1/projects/shop')).body.deployment.id);
  expect((await bob.api('GET', '/v1/slugs/store')).body.available).toBe(false);

  await server.stop();
  await testServer({ ...server.env, SHIPONCE_SLUG_HOLD_SECONDS: '0.001' });
  expect((await bob.deploy('site', page('bob'), { slug: 'store' })).status).toBe('succeeded');
});
