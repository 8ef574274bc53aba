import { once } from 'node:events';
import { Agent } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { echoApp, manualApp, testApp, testWorker } from '../support/gateway.js';

const held = (gateway, count) => expect.poll(() => gateway.worker.report().held).toBe(count);
const dial = ({ port }, path = '/') =>
  new WebSocket(`ws://127.0.0.1:${port}${path}`, { headers: { host: 'app.localhost' } });

/** An open WebSocket and an open event stream to one app. */
async function openStreams(gateway) {
  const app = await manualApp();
  new WebSocketServer({ server: app.server }).on('connection', (peer) => peer.on('message', (data) => peer.send(data)));
  gateway.app([app.address]);
  const [opening, source] = [gateway.open('/'), await app.next()];
  source.writeHead(200, { 'content-type': 'text/event-stream', 'x-name': 'é' }).write('', 'latin1');
  const events = await opening;
  expect(events.headers['x-name']).toBe('é');
  const socket = dial(gateway);
  await once(socket, 'open');
  const ended = Promise.all([once(socket, 'close'), once(events, 'end'), once(source, 'close')]);
  async function bothWork() {
    socket.send('ping');
    source.write('data: 1\n\n');
    const heard = await Promise.all([once(socket, 'message'), once(events, 'data')]);
    expect(heard.map(([data]) => String(data))).toEqual(['ping', 'data: 1\n\n']);
  }
  await bothWork();
  return { app, ended, bothWork };
}

describe('a switch', () => {
  test('sends new requests to the new instance, and drains the old one until its last answer', async () => {
    const [gateway, old] = [await testWorker({ drainSeconds: 0.01 }), await manualApp()];
    gateway.app([old.address]);
    const [slow, answer] = [gateway.get('/'), await old.next()];
    expect(gateway.app([(await echoApp('new')).address])).toEqual([old.address]);
    expect((await gateway.get('/')).text).toContain('"new"');
    expect(gateway.told.drained).toHaveLength(0);
    answer.end('old');
    expect((await slow).text).toBe('old');
    expect([gateway.told.drained.length, gateway.worker.apply([])]).toEqual([1, []]);
  });

  test('leaves streams open during the drain period, and a pause ends them at once', async () => {
    const gateway = await testWorker({ drainSeconds: 3600 });
    const { app, ended, bothWork } = await openStreams(gateway);
    expect(gateway.app([(await echoApp()).address])).toEqual([app.address]);
    await bothWork();
    gateway.app([], { state: 'paused' });
    await ended;
    await expect.poll(() => gateway.worker.apply([])).toEqual([]);
  });

  test('ends streams after the drain period, but not a plain answer', async () => {
    const gateway = await testWorker({ drainSeconds: 0.05 });
    const { app, ended } = await openStreams(gateway);
    const [download, answer] = [gateway.get('/'), await app.next()];
    answer.write('first ');
    gateway.site({ 'index.html': 'static now' });
    await ended;
    answer.end('last');
    expect((await download).text).toBe('first last');
  });

  test('costs keep-alive clients nothing, 30 times over', async () => {
    const gateway = await testWorker();
    const agent = new Agent({ keepAlive: true });
    onTestFinished(() => agent.destroy());
    const processed = [];
    const launch = async () => {
      const app = await testApp(async (request, response) => {
        if (request.method === 'POST') processed.push(await text(request));
        response.end('ok');
      });
      gateway.app([app.address]);
      return app;
    };
    let [app, sent, running] = [await launch(), 0, true];
    const clients = Array.from({ length: 6 }, async (_, n) => {
      while (running) {
        const post = n % 2 === 0 && { method: 'POST', body: String(sent++) };
        expect((await gateway.get('/', { agent, ...post })).text).toBe('ok');
      }
    });
    for (let round = 0; round < 30; round++) {
      await once(app.server, 'request');
      const old = app;
      app = await launch();
      await expect.poll(() => gateway.worker.apply([]), { interval: 2 }).toEqual([]);
      old.server.close().closeAllConnections();
    }
    running = false;
    await Promise.all(clients);
    expect([processed.length, new Set(processed).size]).toEqual([sent, sent]);
  });
});

describe('holding', () => {
  test('requests and WebSockets wait for a sleeping app, which is asked to wake', async () => {
    const [gateway, app] = [await testWorker(), await echoApp()];
    new WebSocketServer({ server: app.server });
    gateway.app([], { state: 'asleep' });
    const posts = Array.from({ length: 100 }, (_, n) => gateway.get('/', { method: 'POST', body: `n${n}` }));
    const socket = dial(gateway);
    await held(gateway, 101);
    expect(new Set(gateway.told.wake)).toEqual(new Set(['app']));
    gateway.app([app.address]);
    await once(socket, 'open');
    for (const [n, post] of posts.entries()) expect(JSON.parse((await post).text).body).toBe(`n${n}`);
  });

  test('ends with 503 after its time, and at once for an app that keeps crashing', async () => {
    const impatient = await testWorker({ holdSeconds: 0.05 });
    impatient.app([], { state: 'starting' });
    expect(await impatient.get('/')).toMatchObject({ status: 503, text: expect.stringContaining('still starting') });

    const gateway = await testWorker({ holdSeconds: 3600 });
    gateway.app([], { state: 'down', failures: 1 });
    const waiting = gateway.get('/');
    await held(gateway, 1);
    gateway.app([], { state: 'down', failures: 3 });
    for (const answer of [await waiting, await gateway.get('/')]) {
      expect(answer).toMatchObject({
        status: 503,
        headers: { 'retry-after': '5' },
        text: expect.stringContaining('crashing'),
      });
    }
  });

  test('is bounded in count, and forgets visitors who leave', async () => {
    const gateway = await testWorker({ holdSeconds: 3600 });
    gateway.app([], { state: 'starting' });
    const leaving = new AbortController();
    const left = gateway.get('/', { signal: leaving.signal }).catch(() => {});
    await held(gateway, 1);
    leaving.abort();
    await Promise.all([left, held(gateway, 0)]);

    const crowd = Array.from({ length: 2000 }, () => gateway.raw('GET / HTTP/1.0\r\nHost: app.localhost\r\n\r\n'));
    await held(gateway, 2000);
    expect((await gateway.get('/')).text).toContain('Too many requests');
    gateway.worker.apply([{ projectId: 'app' }]);
    expect((await Promise.all(crowd)).filter((answer) => answer.startsWith('HTTP/1.1 404'))).toHaveLength(2000);
  });
});

test('an open request keeps an app awake', async () => {
  const [gateway, app] = [await testWorker(), await manualApp()];
  gateway.app([app.address], { sleepAfterSeconds: 0.04 });
  const [waiting, answer] = [gateway.get('/'), await app.next()];
  await expect.poll(() => gateway.told.keepAwake.length).toBeGreaterThan(3);
  answer.end();
  await waiting;
});

test("an app's refusal of a WebSocket reaches the visitor", async () => {
  const gateway = await testWorker();
  gateway.app([(await testApp((_, response) => response.writeHead(401).end('sign in'))).address]);
  const [, response] = await once(dial(gateway), 'unexpected-response');
  expect([response.statusCode, await text(response)]).toEqual([401, 'sign in']);
});

test('a clean stop ends streams, finishes requests in flight and takes no new ones', async () => {
  const gateway = await testWorker({ drainSeconds: 3600 });
  const { app, ended } = await openStreams(gateway);
  const agent = new Agent({ keepAlive: true });
  const [slow, answer] = [gateway.get('/', { agent }), await app.next()];
  const stopped = gateway.worker.stop();
  await ended;
  await expect(gateway.get('/')).rejects.toThrow('ECONNREFUSED');
  answer.end('finished');
  expect((await slow).text).toBe('finished');
  await stopped;
});
