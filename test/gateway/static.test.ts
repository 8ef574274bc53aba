import { randomBytes } from 'node:crypto';
import { brotliDecompressSync, gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { isHashed, isImmutable } from '../../src/gateway/static/hashed.js';
import { testWorker } from '../support/gateway.js';

async function siteOf(files, release) {
  const gateway = await testWorker();
  gateway.site(files, release);
  return gateway;
}

/** Each path's status, with its body or its location. */
async function answers(gateway, expected) {
  for (const [path, wanted] of Object.entries(expected)) {
    const { status, headers, text } = await gateway.get(path);
    expect(typeof wanted === 'number' ? status : `${status} ${headers.location ?? text}`, path).toBe(wanted);
  }
}

describe('paths', () => {
  test('folders and pages have one URL each', async () => {
    const files = { 'index.html': 'home', 'docs/index.html': 'docs', 'page.html': 'page', 'old/index.htm': 'old' };
    await answers(await siteOf({ ...files, 'both.html': 'file', 'both/index.html': 'folder' }), {
      '/?a=1': '200 home',
      '/index.html': '200 home',
      '/docs/': '200 docs',
      '/docs?a=$&': '301 /docs/?a=$&',
      '//docs': '301 /docs/',
      '/page': '200 page',
      '/page.html': '200 page',
      '/page/': '301 /page',
      '/old/': '200 old',
      '/both': '200 file',
      '/both/': '200 folder',
    });
  });

  test('a single-page app gets its shell for pages, and 404 for files', async () => {
    await answers(await siteOf({ 'index.html': 'shell' }), {
      '/about': '200 shell',
      '/users/jane.doe': '200 shell',
      '/users/jane@example.com': '200 shell',
      '/docs/v1.2/': '200 shell',
      '/missing.js': 404,
      '/missing.html': 404,
      '/favicon.ico': 404,
      '/.well-known/openid-configuration': 404,
    });
  });

  test('the nearest 404.html answers with 404, unless the settings say that it is a single-page app', async () => {
    const files = { 'index.html': 'home', '404.html': 'lost', 'fr/404.html': 'perdu' };
    await answers(await siteOf(files), { '/about': '404 lost', '/fr/a/b.js': '404 perdu' });
    await answers(await siteOf(files, { spa: true }), { '/about': '200 home', '/a.js': '404 lost' });
    await answers(await siteOf({ 'index.html': 'home' }, { spa: false }), { '/about': 404 });
  });

  test('any file name is served at its encoded URL', async () => {
    const names = [
      'درباره ما.html',
      '100%.txt',
      'a#b.txt',
      'a?b.txt',
      'a+b c.txt',
      '%41.txt',
      'café/é.txt',
      '__proto__',
    ];
    const gateway = await siteOf({ ...Object.fromEntries(names.map((name) => [name, name])), 'é #/index.html': 'x' });
    for (const name of [...names, ...names.map((name) => name.normalize('NFD'))]) {
      const path = `/${name.split('/').map(encodeURIComponent).join('/')}`;
      expect((await gateway.get(path)).text).toBe(name.normalize('NFC'));
    }
    await answers(gateway, { '/100%.txt': '200 100%.txt', '/%C3%A9%20%23': '301 /%C3%A9%20%23/', '/a%00': 400 });
    await answers(gateway, { [`/${'a'.repeat(5000)}`]: 414 });
  });

  test('dotfiles and settings are never served, at any depth or spelling or through links', async () => {
    const secrets = ['.env', '.git/config', 'a/.b/c.txt', '.well-known/.x', 'a/.well-known/x', 'shiponce.json'];
    const gateway = await siteOf({
      ...Object.fromEntries([...secrets, 'a/shiponce.json', '_headers'].map((name) => [name, 'secret'])),
      'index.html': 'home',
      '.well-known/security.txt': 'contact',
      'env.txt': { link: '.env' },
      'index.html.gz': { link: '.env' },
      git: { link: '.git' },
      'rules.txt': { link: '_redirects' },
      _redirects: '/leak /.env 200\n/via/* /:splat 200',
    });
    const spellings = ['/%2eenv', '/%2Egit%2Fconfig', '//.env', '/./.env', '/a/../.env', '/a%5C..%5C.env', '/.env/'];
    const others = ['/.well-known/../.env', '/env.txt', '/git/config', '/rules.txt', '/leak', '/via/env.txt'];
    for (const path of [...secrets.map((name) => `/${name}`), ...spellings, ...others, '/_redirects', '/_headers']) {
      const { status, text } = await gateway.get(path);
      expect(text, path).not.toMatch(/secret|leak/);
      if (path !== '/git/config') expect(status, path).toBe(404);
    }
    expect((await gateway.get('/', { headers: { 'accept-encoding': 'gzip' } })).text).toBe('home');
    await answers(gateway, { '/.well-known/security.txt': '200 contact' });
  });

  test('a site in a subfolder follows links, and shows nothing else of the source', async () => {
    const files = {
      '.output/public/v2/index.html': 'two',
      '.output/public/latest': { link: 'v2' },
      '.output/public/logo.txt': { link: '../../shared/logo.txt' },
      'shared/logo.txt': 'logo',
      'server.js': 'code',
    };
    await answers(await siteOf(files, { root: '.output/public' }), {
      '/latest/': '200 two',
      '/logo.txt': '200 logo',
      '/server.js': 404,
      '/../../server.js': 404,
    });
  });
});

describe('files', () => {
  test('have their types, and only GET and HEAD are taken', async () => {
    const types = {
      'a.html': 'text/html; charset=utf-8',
      'a.mjs': 'text/javascript; charset=utf-8',
      'a.wasm': 'application/wasm',
      'a.SVG': 'image/svg+xml',
      'a.mp4': 'video/mp4',
      'a.webmanifest': 'application/manifest+json; charset=utf-8',
      'a.unheard-of': 'application/octet-stream',
      html: 'text/plain; charset=utf-8',
      '.well-known/apple-app-site-association': 'application/json',
    };
    const gateway = await siteOf(Object.fromEntries(Object.keys(types).map((name) => [name, 'abc'])));
    for (const [name, type] of Object.entries(types)) {
      const head = await gateway.get(`/${name}`, { method: 'HEAD' });
      expect(head).toMatchObject({ text: '', headers: { 'content-type': type, 'content-length': '3' } });
    }
    expect(await gateway.get('/a.html', { method: 'POST' })).toMatchObject({
      status: 405,
      headers: { allow: 'GET, HEAD' },
    });
  });

  test('HTML is revalidated, and a republish changes it at once', async () => {
    const gateway = await siteOf({ 'index.html': 'one' });
    const { etag, 'cache-control': cacheControl } = (await gateway.get('/')).headers;
    const status = async (headers) => (await gateway.get('/', { headers })).status;
    expect(cacheControl).toBe('no-cache');
    for (const tag of [etag, `"x", W/${etag}`, '*']) expect(await status({ 'if-none-match': tag })).toBe(304);
    expect(await status({ 'if-match': etag })).toBe(200);
    gateway.site({ 'index.html': 'two' });
    expect(await gateway.get('/', { headers: { 'if-none-match': etag } })).toMatchObject({ status: 200, text: 'two' });
    expect(await status({ 'if-match': etag })).toBe(412);
  });

  test.each([1000, 3_000_000])('ranges of %i bytes', async (size) => {
    const bytes = randomBytes(size);
    const gateway = await siteOf({ 'a.txt': bytes });
    const get = (range, headers) => gateway.get('/a.txt', { headers: { range, ...headers } });
    for (const [range, start, end] of [
      ['10-19', 10, 19],
      ['-5', size - 5, size - 1],
      ['990-', 990, size - 1],
      ['0-999999999', 0, size - 1],
      ['-999999999', 0, size - 1],
    ]) {
      const part = await get(`bytes=${range}`, { 'accept-encoding': 'br' });
      expect([part.status, part.headers['content-range']], range).toEqual([206, `bytes ${start}-${end}/${size}`]);
      expect(part.bytes.equals(bytes.subarray(start, end + 1))).toBe(true);
    }
    const beyond = await get(`bytes=${size}-`);
    expect([beyond.status, beyond.headers['content-range']]).toEqual([416, `bytes */${size}`]);
    expect((await get('bytes=0-1', { 'if-range': (await get('bytes=0-1')).headers.etag })).status).toBe(206);
    for (const whole of [
      get('bytes=0-1', { 'if-range': '"old"' }),
      get('lines=1-2'),
      get('bytes=0-1,5-6'),
      get('bytes=x'),
    ]) {
      expect((await whole).bytes.equals(bytes)).toBe(true);
    }
  });

  test('text is compressed once, and a precompressed file is preferred', async () => {
    const code = 'console.log(1);\n'.repeat(500);
    const stored = gzipSync('stored');
    const gateway = await siteOf({ 'a.js': code, 'b.js': 'stored', 'b.js.gz': stored, 'c.png': code });
    const get = (path, accepted) => gateway.get(path, { headers: { 'accept-encoding': accepted } });

    const many = await Promise.all(Array.from({ length: 10 }, () => get('/a.js', 'gzip, deflate, br')));
    for (const { bytes } of many) expect(brotliDecompressSync(bytes).toString()).toBe(code);
    // Once to judge whether it may be served, and once to compress it.
    expect(gateway.store.reads).toHaveLength(2);

    const zipped = await get('/a.js', 'br;q=0, *');
    const plain = await get('/a.js', 'identity');
    expect(gunzipSync(zipped.bytes).toString()).toBe(code);
    expect(plain).toMatchObject({ text: code, headers: { vary: 'Accept-Encoding' } });
    expect(new Set([many[0], zipped, plain].map(({ headers }) => headers.etag)).size).toBe(3);
    expect(await get('/b.js', 'br, gzip')).toMatchObject({ bytes: stored, headers: { 'content-encoding': 'gzip' } });
    expect((await get('/c.png', 'br')).text).toBe(code);
  });

  test('the cache stays bounded, and large files stay out of it', async () => {
    const files = Object.fromEntries(Array.from({ length: 45 }, (_, n) => [`${n}.bin`, Buffer.alloc(1_000_000, n)]));
    const gateway = await siteOf({ ...files, 'big.bin': Buffer.alloc(5_000_000) });
    expect((await gateway.get('/big.bin')).bytes.length).toBe(5_000_000);
    expect(gateway.worker.report().cacheBytes).toBeLessThan(100_000);
    for (const [name, bytes] of Object.entries(files))
      expect((await gateway.get(`/${name}`)).bytes.equals(bytes)).toBe(true);
    expect(gateway.worker.report().cacheBytes).toBeLessThan(34 * 2 ** 20);
  });

  test('a store that fails gives 503, and is asked again', async () => {
    const gateway = await testWorker();
    const files = { 'index.html': 'back' };
    gateway.site({}, { files: (await testWorker()).store.release(files).files });
    expect((await gateway.get('/')).status).toBe(503);
    expect(gateway.told.warn).toEqual([expect.stringContaining('No such source')]);
    gateway.store.release(files);
    expect((await gateway.get('/')).text).toBe('back');
  });
});

describe('hashed assets', () => {
  test('of earlier releases are served until their time is up, and other deleted files are gone', async () => {
    const gateway = await testWorker();
    const old = gateway.store.release({ 'assets/index-BxK3_a9Z.js': 'old', 'report.pdf': 'x', 'old.html': 'x' });
    const earlier = [
      { site: { ...old, files: 'removed' }, until: Number.POSITIVE_INFINITY },
      { site: old, until: Number.POSITIVE_INFINITY },
    ];
    gateway.site({ 'index.html': 'new' }, {}, { earlier });
    await answers(gateway, { '/assets/index-BxK3_a9Z.js': '200 old', '/report.pdf': 404, '/old.html': 404 });
    earlier[1].until = Date.now();
    gateway.site({ 'index.html': 'new' }, {}, { earlier });
    await answers(gateway, { '/assets/index-BxK3_a9Z.js': 404 });

    earlier[1].until = Number.POSITIVE_INFINITY;
    gateway.site({ 'index.html': 'new', _redirects: '/* /index.html 200' }, {}, { earlier });
    await answers(gateway, { '/assets/index-BxK3_a9Z.js': '200 old' });
  });

  test.each([
    ['/assets/index-BxK3_a9Z.js', true, true],
    ['/_next/static/chunks/main.js', true, true],
    ['/static/js/main.3f2a9c1b.chunk.js', true, true],
    ['/_astro/hero.abcdefgh_Z1x.webp', true, true],
    ['/assets/index-abcdefgh.js', true, false],
    ['/assets/logo-CHdo91hT.svg', true, false],
    ['/app.abc123.js', true, false],
    ['/_nuxt/builds/latest.json', false, false],
    ['/my-calendar.js', false, false],
    ['/report-20240101.pdf', false, false],
    ['/assets/team-portrait.jpg', false, false],
    ['/invoice-3f2a9c1b.pdf', false, false],
    ['/photos/trip-DSC01234.jpg', false, false],
    ['/post-3f2a9c1b.html', false, false],
  ])('%s: outlives its release %s, cached for good %s', (path, hashed, immutable) => {
    expect([isHashed(path), isImmutable(path)]).toEqual([hashed, immutable]);
  });
});
