import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHeaders } from '../../src/sites/rules/headers.js';
import { parseRedirects } from '../../src/sites/rules/redirects.js';
import { publish, review } from './support.js';

const built = { 'index.html': 'home', 'new.html': 'new', 'assets/a.js': 'code' };

async function expectAnswers(get, answers) {
  for (const [path, wanted] of Object.entries(answers)) {
    const { status, headers, text } = await get(path);
    expect(`${status} ${headers.location ?? text}`, path).toBe(wanted);
  }
}

test('netlify.toml applies, saved with a BOM and CRLF, and what does not is named', async () => {
  const toml = `\uFEFF# rules
[[redirects]]
from = "/old"
to = "/new.html"
[[redirects]]
from = "/store"
to = "/items/:id"
status = 302
query = { id = ":id" }
[[redirects]]
from = "/fr"
to = "/new.html"
conditions = { Country = ["FR"] }
[[redirects]]
from = "/proxy/*"
to = "https://example.com/:splat"
status = 200
[[headers]]
for = "/*"
[headers.values]
X-Frame-Options = "DENY"
Cache-Control = '''
  max-age=0,
  no-store'''
[[plugins]]
package = "a"
`.replaceAll('\n', '\r\n');
  const { get, said } = await publish({ ...built, 'netlify.toml': toml, _redirects: '/* /index.html 200' });
  await expectAnswers(get, { '/old': '301 /new.html', '/store?id=7': '302 /items/7', '/fr': '200 home' });
  expect((await get('/')).headers).toMatchObject({ 'x-frame-options': 'DENY', 'cache-control': 'max-age=0, no-store' });
  expect((await get('/netlify.toml')).status).toBe(404);
  for (const part of ['/fr has conditions', '/proxy/* (proxying', 'plugins']) expect(said).toContain(part);
});

test('vercel.json applies', async () => {
  const cache = (source, value) => ({ source, headers: [{ key: 'Cache-Control', value }] });
  const settings = {
    redirects: [
      { source: '/docs/:path*', destination: 'https://docs.example.com/:path*' },
      { source: '/blog/:slug', destination: '/posts/:slug', permanent: false },
      { source: '/v1/(.*)', destination: '/v2/$1', statusCode: 301 },
      { source: '/post/:id(\\d+)', destination: '/' },
      { source: '/', destination: '/new', has: [{ type: 'cookie', key: 'a' }] },
    ],
    rewrites: [{ source: '/((?!api/).*)', destination: '/new.html' }],
    headers: [cache('/(.*)', 'no-store'), cache('/assets/(.*)\\.(js|css)', 'max-age=60')],
    crons: [],
  };
  const { get, said } = await publish({ 'vercel.json': JSON.stringify(settings) }, { built });
  await expectAnswers(get, {
    '/docs/a/b': '308 https://docs.example.com/a/b',
    '/blog/a': '307 /posts/a',
    '/v1/a/b': '301 /v2/a/b',
    '/any/page': '200 new',
    '/': '200 home',
  });
  expect((await get('/')).headers['cache-control']).toBe('no-store');
  expect((await get('/assets/a.js')).headers['cache-control']).toBe('max-age=60');
  for (const part of ['/post/:id(\\d+)', '/ has conditions', 'crons']) expect(said).toContain(part);
});

test('firebase.json and a _redirects above the site apply', async () => {
  const hosting = {
    redirects: [{ source: '/blog/:post*', destination: '/posts/:post', type: 302 }],
    rewrites: [{ source: '**', destination: '/new.html' }],
    headers: [{ source: '**/*.@(js|css)', headers: [{ key: 'X-Kind', value: 'asset' }] }],
  };
  const { get, warnings } = await publish(
    { 'firebase.json': JSON.stringify({ hosting }), _redirects: '/a /b' },
    { built },
  );
  await expectAnswers(get, { '/blog/a/b': '302 /posts/a/b', '/any': '200 new', '/a': '301 /b' });
  expect((await get('/assets/a.js')).headers['x-kind']).toBe('asset');
  expect(warnings).toEqual([]);
});

test('a file that cannot be read is named, and the site is published', async () => {
  const { said } = await review({ 'vercel.json': '{ oops', 'netlify.toml': '\n[[' }, { built });
  expect(said).toMatch(/netlify\.toml: all of it \(it is not valid at line 2\).*vercel\.json: all of it/);
});

test('whatever the settings hold, every stored rule is usable and comes from one entry', async () => {
  const part = fc.constantFrom('/', 'a', ':b', '*', '(.*)', '(c|d)', '$1', '\n', ' ', '#', '!', '\n/x /y', 'https://e');
  const text = fc.array(part, { maxLength: 5 }).map((parts) => parts.join(''));
  const property = fc.asyncProperty(text, text, text, async (source, destination, key) => {
    const settings = {
      redirects: [{ source, destination }],
      headers: [{ source, headers: [{ key, value: destination }] }],
    };
    const { site } = await review({ 'vercel.json': JSON.stringify(settings) }, { built });
    expect(parseRedirects(Buffer.from(site.redirects ?? '')).notes).toEqual([]);
    expect(parseHeaders(Buffer.from(site.headers ?? '')).notes).toEqual([]);
    expect(`${site.redirects}\n${site.headers}`).not.toMatch(/^\/x/m);
  });
  await fc.assert(property, { seed: 1 });
});
