import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { visitorOf } from '../support/gateway.js';
import { testServer } from '../support/server.js';

test('a published site follows its rule files, and a republish keeps only its hashed assets', async () => {
  const server = await testServer({ SHIPONCE_API_DOMAIN: 'api.localhost' });
  const { get } = visitorOf(server.env.SHIPONCE_GATEWAY_PORT);
  const rules = { _redirects: '/home / 302', _headers: '/*\n  X-Frame-Options: DENY' };
  await server.deploy('app', { ...rules, 'index.html': 'one', 'assets/index-BxK3_a9Z.js': 'old', 'a.txt': 'a' });
  expect(await get('/about')).toMatchObject({ text: 'one', headers: { 'x-frame-options': 'DENY' } });
  expect((await get('/home')).status).toBe(302);

  await server.deploy('app', { 'index.html': 'two' });
  expect((await get('/home')).text).toBe('two');
  expect((await get('/assets/index-BxK3_a9Z.js')).text).toBe('old');
  expect((await get('/a.txt')).status).toBe(404);

  const headers = { authorization: `Bearer ${server.token}` };
  expect((await get('/v1/projects/app', { host: 'api.localhost', headers })).status).toBe(200);
});

test.runIf(process.platform === 'linux')('1 GB goes up to an app and back down in bounded memory', async () => {
  const server = await testServer({ SHIPONCE_GATEWAY_WORKERS: '1' });
  await server.deploy('app', {
    'package.json': JSON.stringify({ scripts: { start: 'node server.js' } }),
    'server.js': `require('node:http').createServer((request, response) => request.pipe(response)).listen(process.env.PORT);`,
  });
  const peakMegabytes = () => /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))[1] / 1024;
  const before = peakMegabytes();

  const body = Readable.from(Array(1024).fill(Buffer.alloc(2 ** 20)));
  let received = 0;
  for await (const chunk of await visitorOf(server.env.SHIPONCE_GATEWAY_PORT).open('/', { method: 'POST', body })) {
    received += chunk.length;
  }
  expect(received).toBe(2 ** 30);
  expect(peakMegabytes() - before).toBeLessThan(250);
});
