import { expect, onTestFinished, test } from 'vitest';
import { nodeApp } from '../scenarios/apps.js';
import { appProcesses } from '../scenarios/processes.js';
import { startVisitors } from '../scenarios/visitors.js';
import { startDatabaseProxy } from '../support/database-proxy.js';
import { postgresUrl } from '../support/databases.js';
import { freePort } from '../support/ports.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

test.skipIf(!postgresUrl)(
  'a gateway that is cut off from PostgreSQL is named, fails its check and loses no visit',
  async () => {
    const server = await testServer({ dialect: 'postgres', SHIPONCE_DRAIN_SECONDS: '0.1' });
    const network = await startDatabaseProxy(server.env.SHIPONCE_DATABASE_URL);
    onTestFinished(network.stop);
    const port = String(await freePort());
    await testServer({
      ...server.env,
      SHIPONCE_ROLES: 'gateway',
      SHIPONCE_INSTANCE: 'edge',
      SHIPONCE_GATEWAY_PORT: port,
      SHIPONCE_DATABASE_URL: network.url,
    });
    const { url } = await server.deploy('shop', nodeApp(1));
    const edge = Object.assign(new URL(url), { port }).href;
    const version = async (at) => JSON.parse((await visit(at)).text).version;
    const state = async () => [
      await version(url),
      await version(edge),
      (await visit(`http://127.0.0.1:${port}`, '/healthz')).status,
    ];
    const running = () => appProcesses(server.env.SHIPONCE_DATA_DIR);
    const [first] = await running();
    const visitors = startVisitors(edge, { clients: 3 });
    onTestFinished(visitors.stop);

    network.drop();
    const named = [{ code: 'gateways_behind', message: expect.stringMatching(/: \w+\/edge\./) }];
    for (const next of ['2', '3']) {
      expect(await server.deploy('shop', nodeApp(next))).toMatchObject({ status: 'succeeded', warnings: named });
      expect(await state()).toEqual([next, '1', 503]);
    }
    const { requests } = visitors.seen;
    await expect.poll(() => visitors.seen.requests).toBeGreaterThan(requests + 50);
    expect(await running()).toContain(first);

    network.mend();
    await expect.poll(state).toEqual(['3', '3', 200]);
    await expect.poll(running, { interval: 250 }).toHaveLength(1);
    expect((await visitors.stop()).errors).toEqual([]);
  },
);
