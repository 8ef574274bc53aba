import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/database/open.js';
import { newAccount } from '../support/accounts.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';
import { DOCKER } from './engine.js';

const image = (...lines) => ({ Dockerfile: [`FROM ${process.env.SHIPONCE_NODE_IMAGE}`, ...lines].join('\n') });

test("a build ends at the account's time limit, and a suspended account's app stops until it is reinstated", async () => {
  const server = await testServer(DOCKER);
  const ada = await newAccount(server, 'ada');
  const change = (patch) => server.api('PATCH', `/v1/accounts/${ada.id}`, patch);

  const app = `const id = crypto.randomUUID();
    http.createServer((_, response) => response.end(id)).listen(process.env.PORT);
    process.on('SIGTERM', process.exit);`;
  const live = await ada.deploy('site', image(`CMD ${JSON.stringify(['node', '-e', app])}`));
  expect(live.error).toBeNull();
  const first = (await visit(live.url)).text;

  await change({ limits: { buildSeconds: 1 } });
  expect((await ada.deploy('site', image('RUN sleep 600'))).error.code).toBe('build_timed_out');
  expect((await visit(live.url)).text).toBe(first);

  await change({ suspended: true });
  expect((await visit(live.url)).status).toBe(404);
  const database = await openDatabase(join(server.env.SHIPONCE_DATA_DIR, 'shiponce.db'));
  onTestFinished(() => database.close());
  await expect.poll(() => database.db.selectFrom('instances').select('name').execute()).toEqual([{ name: null }]);

  await change({ suspended: false });
  const again = await visit(live.url);
  expect(again.status).toBe(200);
  expect(again.text).not.toBe(first);
});
