import { expect, onTestFinished, test } from 'vitest';
import { nodeApp, startBarrier } from '../scenarios/apps.js';
import { page } from '../support/accounts.js';
import { onEachDatabase } from '../support/databases.js';
import { hasReleased, released } from '../support/released.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const served = async (url) => JSON.parse((await visit(url)).text);

onEachDatabase('a released orchestrator that outlives the migration', (dialect) => {
  test.skipIf(!hasReleased)('takes no publish, and destroys nothing', async () => {
    const [{ program }, barrier] = await Promise.all([released(), startBarrier()]);
    const api = await testServer({ dialect, program, SHIPONCE_ROLES: 'api,gateway' });
    const old = await testServer({ ...api.env, program, SHIPONCE_ROLES: 'orchestrator', SHIPONCE_INSTANCE: 'old' });
    for (const project of ['shop', 'cart']) await api.api('PATCH', `/v1/projects/${project}/env`, barrier.env);
    const site = await api.deploy('site', page('home'));
    const first = await api.deploy('shop', nodeApp(1, { volume: 'data' }));
    await visit(first.url, '/note', { method: 'POST', body: 'kept' });
    const { boot } = await served((await api.deploy('shop', nodeApp(2, { volume: 'data' }))).url);
    await api.stop();

    // At first it is the only orchestrator that could take the publish.
    const server = await testServer(api.env);
    const failures = (message) => old.output().split(message).length;
    async function untilItTries(message) {
      const before = failures(message);
      await expect.poll(() => failures(message)).toBeGreaterThan(before);
    }
    barrier.hold('start');
    const starts = barrier.arrivals('start').length;
    const { id } = (await server.publish('cart', nodeApp('cart'))).body.deployment;
    await untilItTries('The worker met an error');
    expect((await server.api('GET', `/v1/deployments/${id}`)).body.deployment.status).toBe('queued');

    await testServer({ ...api.env, SHIPONCE_ROLES: 'orchestrator', SHIPONCE_INSTANCE: 'new' });
    // An orchestrator stops its apps only once no gateway is left.
    onTestFinished(() => server.stop());
    await expect.poll(() => barrier.arrivals('start')).toHaveLength(starts + 1);
    await untilItTries('Instances could not be supervised');
    barrier.release('start');
    const cart = await server.finished(id);
    expect([cart.error, (await served(cart.url)).version]).toEqual([null, 'cart']);

    await old.stop();
    expect([(await served(first.url)).boot, (await visit(site.url)).text]).toEqual([boot, 'home']);
    const { body } = await server.api('POST', '/v1/projects/shop/rollback', { deploymentId: first.id });
    expect((await server.finished(body.deployment.id)).error).toBeNull();
    expect([(await served(first.url)).version, (await visit(first.url, '/notes')).text]).toEqual(['1', 'kept\n']);
  });
});
