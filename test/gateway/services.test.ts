import { once } from 'node:events';
import { posix } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { matchTarget } from '../../src/gateway/serving/mounts.js';
import { echoApp, manualApp, serverTarget, siteTarget, testWorker } from '../support/gateway.js';

const at = (path, app, rest) => serverTarget(app ? [app.address] : [], { service: path, path, ...rest });
const held = (gateway, count) => expect.poll(() => gateway.worker.report().held).toBe(count);

async function seen(gateway, path, options) {
  const { status, text } = await gateway.get(path, options);
  if (status !== 200) return status;
  const { name, url, headers } = JSON.parse(text);
  return [name, url, headers['x-forwarded-prefix']].filter(Boolean).join(' ');
}

describe('services by path', () => {
  test('the longest prefix of whole segments wins, and unclear paths are refused', async () => {
    const gateway = await testWorker();
    const [web, api, admin] = await Promise.all(['web', 'api', 'admin'].map((name) => echoApp(name)));
    gateway.route([at('/', web), at('/api', api), at('/api/admin', admin, { stripPath: true })]);
    const expected = {
      '/apiary': 'web /apiary',
      '/?to=/api/../x': 'web /?to=/api/../x',
      '/api': 'api /api',
      '/api?x=1': 'api /api?x=1',
      '/api/files/a%2Fb': 'api /api/files/a%2Fb',
      '/%61pi/x': 'api /api/x',
      '//api/x': 'api /api/x',
      '/api/admin': 'admin / /api/admin',
      '/api/admin?x': 'admin /?x /api/admin',
      '/api/%61dmin/a%20b': 'admin /a%20b /api/admin',
      '/x/../api': 400,
      '/api/%2e%2E/x': 400,
      '/api/..;/x': 400,
      '/api%2Fx': 400,
      '/api\\x': 400,
      '/api/./admin': 400,
      '/api/admin;x': 400,
      '//host/api': 400,
    };
    const headers = { 'x-forwarded-prefix': '/mine' };
    for (const [path, answer] of Object.entries(expected))
      expect(await seen(gateway, path, { headers }), path).toBe(answer);

    gateway.route([at('/api', api)]);
    expect(await seen(gateway, '/')).toBe(404);
    gateway.route([]);
    expect(await seen(gateway, '/api')).toBe(404);
    gateway.route([at('/', web)]);
    expect(await seen(gateway, '/x/../api')).toBe('web /x/../api');
  });

  test('however a server reads the path that it is sent, the path is its own', () => {
    const targets = [at('/a/b'), at('/a'), at('/')];
    const owner = (path) => targets.find((one) => `${path}/`.startsWith(one.path.replace(/\/?$/, '/')));
    const readers = [
      (path) => posix.normalize(percentDecode(path)),
      (path) => posix.normalize(percentDecode(path.replace(/;[^/]*/g, ''))),
      (path) => posix.normalize(percentDecode(path).replaceAll('\\', '/')),
      (path) => (URL.canParse(path, 'http://x') ? percentDecode(new URL(path, 'http://x').pathname) : path),
    ];
    const piece = fc.constantFrom('/', '/', '/', 'a', 'b', 'c', '.', '..', '%2e', '%2F', '%5c', '\\', ';', '%61', '#');
    const property = fc.property(fc.array(piece, { maxLength: 9 }), (pieces) => {
      const match = matchTarget(targets, `/${pieces.join('')}`);
      if (match === 'ambiguous') return;
      for (const read of readers) expect(owner(read(match.prefix + match.rest))).toBe(match.target);
    });
    fc.assert(property, { seed: 1, numRuns: 5000 });
  });

  test('a site below the root is served from there, with its own rules', async () => {
    const gateway = await testWorker();
    const docs = { 'index.html': 'docs', 'a/index.html': 'a', _redirects: '/old /a/\n/out https://example.com/' };
    gateway.route([
      siteTarget(gateway.store.release({ 'index.html': 'home' })),
      siteTarget(gateway.store.release(docs), { service: 'docs', path: '/docs' }),
    ]);
    const expected = {
      '/': 'home',
      '/docs/': 'docs',
      '/docs/deep/page': 'docs',
      '/docs/a/': 'a',
      '/a/': 'home',
      '/docs?x': '/docs/?x',
      '/docs/a': '/docs/a/',
      '/docs/old': '/docs/a/',
      '/docs/out': 'https://example.com/',
    };
    for (const [path, answer] of Object.entries(expected)) {
      const { headers, text } = await gateway.get(path);
      expect(headers.location ?? text, path).toBe(answer);
    }
  });

  test('a service that did not change keeps its streams while another is paused', async () => {
    const [gateway, web, api] = [await testWorker({ drainSeconds: 0.001 }), await manualApp(), await manualApp()];
    gateway.route([at('/', web), at('/api', api)]);
    const stream = async (app, path) => {
      const [opening, source] = [gateway.open(path), await app.next()];
      source.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      return { source, events: await opening };
    };
    const [kept, ended] = [await stream(web, '/'), await stream(api, '/api')];
    gateway.route([at('/', web), at('/api', api, { state: 'paused' })]);
    await once(ended.events.resume(), 'end');
    const waiting = gateway.get('/api');
    await held(gateway, 1);
    kept.source.write('still here');
    expect(String(await once(kept.events, 'data'))).toBe('still here');

    gateway.route([at('/', web), at('/api', api)]);
    (await api.next()).end('back');
    expect((await waiting).text).toBe('back');
  });

  test('a held request goes to the service that has its path in the release of that moment', async () => {
    const gateway = await testWorker();
    gateway.route([at('/api', undefined, { state: 'starting', stripPath: true })]);
    const waiting = seen(gateway, '/api/v2/x');
    await held(gateway, 1);
    gateway.route([at('/api', await echoApp('api')), at('/api/v2', await echoApp('v2'))]);
    expect(await waiting).toBe('v2 /api/v2/x');
  });

  test("loading a sleeping app's page wakes it, once", async () => {
    const gateway = await testWorker();
    const site = siteTarget(gateway.store.release({ 'index.html': 'home', 'a.png': 'a' }));
    gateway.route([site, at('/api', undefined, { state: 'asleep' })]);
    await gateway.get('/a.png', { headers: { accept: 'image/png' } });
    expect(gateway.told.wake).toEqual([]);
    for (const _ of [1, 2]) expect((await gateway.get('/')).text).toBe('home');
    expect(gateway.told.wake).toEqual(['app']);
  });
});

test.each([
  ['by default', ''],
  ['by a rule', '/* /index.html 200'],
])('a single-page fallback %s is only for those who want a page', async (_, rule) => {
  const gateway = await testWorker();
  gateway.site({ 'index.html': 'home', 'part.html': 'part', _redirects: `/piece /part.html 200\n${rule}` });
  const script = { accept: '*/*', 'sec-fetch-dest': 'empty' };
  for (const [status, headers, path = '/deep/page'] of [
    [200, {}],
    [200, { accept: '*/*' }],
    [200, { accept: 'text/html,*/*;q=0.8', 'sec-fetch-dest': 'document' }],
    [200, { accept: 'text/html', 'sec-fetch-dest': 'empty' }],
    [404, script],
    [404, { accept: 'application/json, text/plain, */*' }],
    [404, { accept: '*/*', 'sec-fetch-dest': 'script' }],
    [404, { accept: 'image/avif,image/webp,*/*' }],
    [200, script, '/'],
    [200, script, '/piece'],
  ]) {
    expect((await gateway.get(path, { headers })).status, JSON.stringify([path, headers])).toBe(status);
  }
  expect((await gateway.get('/deep/page')).headers.vary).toBe('Accept, Sec-Fetch-Dest');
});
