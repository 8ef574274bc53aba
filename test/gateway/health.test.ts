import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/database/open.js';
import { readGateways } from '../../src/routing/acknowledgements.js';
import { startDatabaseProxy } from '../support/database-proxy.js';
import { emptyDatabase, postgresUrl } from '../support/databases.js';
import { folder } from '../support/folders.js';
import { echoApp, fileStore, gatewayConfig, testWorker, visitorOf } from '../support/gateway.js';
import { freePort } from '../support/ports.js';
import { spawnServer } from '../support/server-process.js';

// Workers run the built files.
const { startGateway } = await import(join(process.env.SHIPONCE_TEST_BUILD, 'gateway/start-gateway.js'));

test("a balancer's health check takes no path from any app", async () => {
  let healthy = true;
  const gateway = await testWorker({ domain: 'apps.test', main: { isHealthy: async () => healthy } });
  gateway.app([(await echoApp()).address]);
  const statuses = () =>
    Promise.all(
      ['10.0.0.1:80', '[::1]', 'gateway-1', 'apps.test', 'app.localhost', 'unpublished.apps.test'].map(
        async (host) => (await gateway.get('/healthz', { host })).status,
      ),
    );
  expect(await statuses()).toEqual([200, 200, 200, 200, 200, 404]);
  expect(await gateway.raw('OPTIONS /healthz HTTP/1.0\r\n\r\n')).toMatch(/^HTTP\/1.1 200/);
  healthy = false;
  expect(await statuses()).toEqual([503, 503, 503, 503, 200, 404]);
});

async function connection(url) {
  const database = await openDatabase(url);
  onTestFinished(() => database.close());
  return database;
}

async function gatewayOn(database) {
  const parts = { reader: fileStore(), certificates: { onChange: () => () => {} }, logger: pino({ level: 'silent' }) };
  const config = await gatewayConfig();
  const gateway = await startGateway({ id: 'other', config, database, ...parts });
  onTestFinished(gateway.stop);
  return visitorOf(config.gatewayPort);
}

async function proxyTo(url) {
  const proxy = await startDatabaseProxy(url);
  onTestFinished(proxy.stop);
  return proxy;
}

const healthOf = async (visitor) => (await visitor.get('/healthz', { host: '127.0.0.1' })).status;

test.runIf(postgresUrl)(
  'a gateway that is cut off fails its checks until it is back, unless it is the only one',
  async () => {
    const [url, lonesUrl] = [await emptyDatabase('postgres'), await emptyDatabase('postgres')];
    const [proxy, lonesProxy] = [await proxyTo(url), await proxyTo(lonesUrl)];
    const lone = await gatewayOn(await connection(lonesProxy.url));
    const database = await connection(url);
    const other = await gatewayOn(database);
    const server = await spawnServer({
      SHIPONCE_DATA_DIR: folder(),
      SHIPONCE_DATABASE_URL: proxy.url,
      SHIPONCE_SECRET_KEY: Buffer.alloc(32, 1).toString('base64'),
      SHIPONCE_METRICS_PORT: String(await freePort()),
    });
    onTestFinished(() => server.stop('SIGKILL'));
    expect((await server.deploy('app', { 'index.html': 'home' })).status).toBe('succeeded');
    const [visitors, monitor] = [server.env.SHIPONCE_GATEWAY_PORT, server.env.SHIPONCE_METRICS_PORT].map((port) =>
      visitorOf(Number(port)),
    );
    const checks = () => Promise.all([visitors, monitor, other, lone].map(healthOf));
    expect(await checks()).toEqual([200, 200, 200, 200]);

    lonesProxy.stall();
    proxy.stall();
    try {
      await expect.poll(async () => (await readGateways(database)).some(({ silent }) => silent)).toBe(true);
      expect(await checks()).toEqual([503, 503, 200, 200]);
      expect((await visitors.get('/')).text).toBe('home');
    } finally {
      lonesProxy.mend();
      proxy.mend();
    }
    await expect.poll(checks).toEqual([200, 200, 200, 200]);
  },
);
