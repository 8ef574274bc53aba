import { expect, test } from 'vitest';
import { nodeApp } from '../scenarios/apps.js';
import { appProcesses } from '../scenarios/processes.js';
import { republishUnderLoad } from '../scenarios/staying-online.js';
import { startVisitors } from '../scenarios/visitors.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

test.each([false, true])(
  'republishes, a failed one and a rollback lose no request (volume: %s)',
  { timeout: 300_000 },
  async (volume) => {
    const server = await testServer();
    await republishUnderLoad(server, { volume, republishes: 8 });
    await expect.poll(() => appProcesses(server.env.SHIPONCE_DATA_DIR), { interval: 250 }).toHaveLength(1);
  },
);

test('with the gateway in its own process, stopping or killing the rest costs no request', async () => {
  let rest = await testServer({ SHIPONCE_ROLES: 'api,orchestrator' });
  const gateway = await testServer({ ...rest.env, SHIPONCE_ROLES: 'gateway', SHIPONCE_INSTANCE: 'edge' });
  const { url } = await rest.deploy('shop', nodeApp('first'));
  const visitors = startVisitors(url, { clients: 10 });

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    const { boot } = JSON.parse((await visit(url)).text);
    await rest.stop(signal);
    expect(JSON.parse((await visit(url)).text).boot).toBe(boot);
    rest = await testServer(rest.env);
    await rest.deploy('shop', nodeApp(signal));
    expect(JSON.parse((await visit(url)).text).version).toBe(signal);
  }
  expect((await visitors.stop()).errors).toEqual([]);

  await gateway.stop();
  await rest.stop();
  expect(await appProcesses(rest.env.SHIPONCE_DATA_DIR)).toEqual([]);
});
