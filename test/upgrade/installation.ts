import { expect } from 'vitest';
import { nodeApp, startBarrier } from '../scenarios/apps.js';
import { newAccount, newToken, page, signedIn } from '../support/accounts.js';
import { visit } from '../support/visit.js';

const post = async (server, path, body, headers) =>
  server.finished((await server.api('POST', `/v1/projects/${path}`, body, headers)).body.deployment.id);

/** Gives a server one of everything, and leaves a publish in its build and one in its release command. */
export async function populate(server) {
  const barrier = await startBarrier();
  const note = (url, body) => visit(url, '/note', { method: 'POST', body });
  const withVolume = (version, settings) => nodeApp(version, { volume: 'data', ...settings });

  await server.api('PATCH', '/v1/projects/shop/env', { GREETING: 'héllo one' });
  const shop = await server.deploy('shop', withVolume('shop 1'));
  await server.api('PATCH', '/v1/projects/shop/env', { GREETING: 'héllo two' });
  await server.deploy('shop', withVolume('shop 2'));
  await note(shop.url, 'an order');

  const site = await server.deploy('site', page('site 1'), {}, { 'idempotency-key': 'first' });
  await server.deploy('site', page('site 2'));
  const preview = await post(server, 'site/previews', { source: { files: page('a draft') } });
  const lonePreview = await post(server, 'unborn/previews', { source: { files: page('an idea') } });

  const tenant = await newAccount(server, 'tenant');
  const blog = await tenant.deploy('blog', page('a blog'));
  const siteToken = await newToken(server, server, { project: 'site' });
  const revoked = await newToken(server, server);
  await server.api('DELETE', `/v1/tokens/${revoked.id}`);

  for (const project of ['cart', 'slow']) await server.api('PATCH', `/v1/projects/${project}/env`, barrier.env);
  await note((await server.deploy('cart', withVolume('cart 1'))).url, 'an item');
  barrier.hold('build');
  barrier.hold('release');
  const inFlight = await Promise.all([
    server.publish('slow', nodeApp('slow 1', { build: 'node wait.js build' })),
    server.publish('cart', withVolume('cart 2', { release: 'node wait.js release' })),
  ]);
  await expect.poll(() => [...barrier.arrivals('build'), ...barrier.arrivals('release')]).toHaveLength(2);
  barrier.open('build');
  barrier.open('release');
  const history = (await server.api('GET', '/v1/projects/shop/deployments')).body.deployments;
  return { shop, site, preview, lonePreview, blog, tenant, siteToken, revoked, inFlight, history };
}

/** Checks that a server has all that `populate` made, and can go on from there. */
export async function expectWhole(server, made) {
  const urlOf = (slug) => `http://${slug}.localhost:${server.env.SHIPONCE_GATEWAY_PORT}`;
  const text = async (slug, path) => (await visit(urlOf(slug), path)).text;
  async function app(slug) {
    const { version, env } = JSON.parse(await text(slug));
    return [version, env.GREETING];
  }
  const status = async ({ token }, path) => (await signedIn(server, token).api('GET', `/v1/projects/${path}`)).status;

  expect([await app('shop'), await text('shop', '/notes')]).toEqual([['shop 2', 'héllo two'], 'an order\n']);
  const sites = [made.site, made.preview, made.lonePreview, made.blog];
  expect(await Promise.all(sites.map(({ slug }) => text(slug)))).toEqual(['site 2', 'a draft', 'an idea', 'a blog']);
  for (const project of ['site', 'unborn'])
    expect((await server.api('GET', `/v1/projects/${project}/previews`)).body.projects).toHaveLength(1);
  expect((await server.api('GET', '/v1/projects/shop/deployments')).body.deployments).toMatchObject(
    made.history.map(({ url, ...deployment }) => deployment),
  );
  expect((await server.api('GET', `/v1/deployments/${made.shop.id}/logs`)).body).toContain('The app answers');
  expect([
    await status(made.tenant, 'blog'),
    await status(made.siteToken, 'site'),
    await status(made.siteToken, 'shop'),
    await status(made.revoked, 'site'),
  ]).toEqual([200, 200, 404, 401]);

  for (const { body } of made.inFlight)
    expect(await server.finished(body.deployment.id)).toMatchObject({ error: null, status: 'succeeded' });
  expect([(await app('slow'))[0], (await app('cart'))[0]]).toEqual(['slow 1', 'cart 2']);
  expect(await text('cart', '/notes')).toBe('an item\n');

  const retried = await server.publish('site', page('site 1'), {}, { 'idempotency-key': 'first' });
  expect([retried.body.deployment.id, await text('site')]).toEqual([made.site.id, 'site 2']);
  expect((await server.publish('shop', nodeApp('shop 2', { volume: 'data' }))).body.alreadyLive).toBe(true);

  await post(server, 'site/rollback', { deploymentId: made.site.id });
  const rollback = await post(server, 'shop/rollback', { deploymentId: made.shop.id });
  expect([await text('site'), await app('shop')]).toEqual(['site 1', ['shop 1', 'héllo one']]);
  expect((await server.api('GET', `/v1/deployments/${rollback.id}/logs`)).body).not.toContain('built again');

  expect((await server.deploy('shop', nodeApp('shop 3', { volume: 'data' }))).error).toBeNull();
  expect([await app('shop'), await text('shop', '/notes')]).toEqual([['shop 3', 'héllo two'], 'an order\n']);
}
