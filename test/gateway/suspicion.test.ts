import { expect, test } from 'vitest';
import { echoApp, manualApp, serverTarget, testApp, testWorker } from '../support/gateway.js';
import { freePort } from '../support/ports.js';

test('an instance that refuses or resets is reported once, and unsent requests wait for the next', async () => {
  const gateway = await testWorker();
  gateway.app([`127.0.0.1:${await freePort()}`], { instance: 'closed' });
  const posts = Array.from({ length: 20 }, () => gateway.get('/', { method: 'POST', body: 'x' }));
  await expect.poll(() => gateway.worker.report().held).toBe(20);
  gateway.app([(await testApp((_, response) => response.writeHead(500).end())).address], { instance: 'erring' });
  for (const post of posts) expect((await post).status).toBe(500);

  gateway.app([(await testApp(({ socket }) => socket.resetAndDestroy())).address], { instance: 'resetting' });
  for (const _ of [1, 2]) expect((await gateway.get('/')).status).toBe(502);
  expect(gateway.told.suspect).toEqual(['closed', 'resetting']);
});

test('an instance that answers nobody is reported, and reads that queued behind the cause go to the next', async () => {
  const [gateway, hung, busy] = [await testWorker(), await manualApp(), await manualApp()];
  const other = serverTarget([busy.address], { service: 'busy', path: '/busy', instance: 'busy' });
  gateway.route([serverTarget([hung.address], { instance: 'hung' }), other]);
  const [poll, polled] = [gateway.get('/busy/poll'), await busy.next()];
  const [quick, answer] = [gateway.get('/busy'), await busy.next()];
  answer.end();
  await quick;

  const warm = gateway.get('/');
  (await hung.next()).end();
  await warm;
  const visits = [];
  for (const method of ['GET', 'GET', 'POST']) {
    visits.push(gateway.get('/', { method }));
    await hung.next();
  }
  await expect.poll(() => gateway.told.suspect).toEqual(['hung']);
  polled.end();
  await poll;

  gateway.app([], { state: 'down' });
  hung.server.closeAllConnections();
  await expect.poll(() => gateway.worker.report().held).toBe(1);
  gateway.app([(await echoApp()).address]);
  expect((await Promise.all(visits)).map(({ status }) => status)).toEqual([502, 200, 502]);
});
