import { pino } from 'pino';
import { expect, test } from 'vitest';
import { Follower } from '../../src/gateway/workers/follower.js';
import { markRouteChanged } from '../../src/routing/changes.js';
import { testDatabase } from '../support/databases.js';
import { testWorker } from '../support/gateway.js';

test('a request that comes while its route is about to change is answered by the new one', async () => {
  const gateway = await testWorker();
  gateway.site({ 'index.html': 'old' });
  gateway.worker.hold(['app']);
  const held = gateway.get('/');
  await expect.poll(() => gateway.worker.report().connections).toBe(1);
  expect((await gateway.get('/', { host: 'other.localhost' })).status).toBe(404);

  gateway.site({ 'index.html': 'new' });

  expect((await held).text).toBe('new');
});

test('no worker gets a new route until every worker holds its visitors', async () => {
  const database = await testDatabase();
  const follower = new Follower({ database, config: {}, logger: pino({ level: 'silent' }), onProgress() {} });
  const steps = [];
  for (const name of ['first', 'second']) {
    const calls = {
      hold: () => new Promise(setImmediate).then(() => steps.push(`${name} holds`)),
      apply: async (changes) => changes.flatMap(() => steps.push(`${name} switches`) && []),
    };
    await follower.join({ calls, ended: new Promise(() => {}) });
  }
  const stopping = new AbortController();
  const following = follower.follow(stopping.signal);

  await database.transaction((tx) => markRouteChanged(tx, 'app'));

  await expect.poll(() => follower.state().version).toBe(1);
  expect(steps).toEqual(['first holds', 'second holds', 'first switches', 'second switches']);
  stopping.abort();
  await following;
});
