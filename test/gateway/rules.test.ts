import { expect, test } from 'vitest';
import { ruleNotes } from '../../src/sites/rules/notes.js';
import { testWorker } from '../support/gateway.js';

const REDIRECTS = `# moved pages
/home              /
/blog/:year/:slug  /posts/:slug?year=:year  302
/docs/*            https://docs.example.com:8443/:splat  308
/store id=:id      /products/:id
/page              /elsewhere
/forced            /page  301!  # even though it exists
/slash             /slash/
/gone              /sorry.html  410
/app/*             /app/index.html  200
/img/*.jpg         /photos/:splat.webp#top
/caf%C3%A9         /thé
/strip/*           /:splat/x
https://old.example.com/*  https://new.example.com/:splat  301!
`;

const HEADERS = `/*
  X-Frame-Options: DENY
  Link: </a.css>; rel=preload
/embed/:name
  ! X-Frame-Options
  Link: </:name.js>; rel=preload
  Cache-Control: max-age=60
  Content-Type: text/x-émbed
  Content-Length: 1
  Set-Cookie: a=1; Domain=localhost; Path=/
  Set-Cookie: b=2
`;

const savedAs = {
  plain: (text) => text,
  'a BOM, CRLF and tabs': (text) => `\uFEFF${text.replace(/ {2,}/g, '\t').replaceAll('\n', ' \r\n').trimEnd()}`,
};

test.each(Object.keys(savedAs))('_redirects saved with %s', async (way) => {
  const gateway = await testWorker();
  const pages = { 'page.html': 'page', 'forced.html': 'x', 'sorry.html': 'sorry', 'slash/index.html': 'slash' };
  const files = { ...pages, 'app/index.html': 'app', 'app/a.js': 'code', _redirects: savedAs[way](REDIRECTS) };
  gateway.site(files, {}, { hosts: ['app.localhost', 'old.example.com'] });
  for (const [path, wanted, host] of [
    ['/home/?a=1', '301 /?a=1'],
    ['/home?a=2', '301 /?a=2'],
    ['/blog/2024/a%20b', '302 /posts/a%20b?year=2024'],
    ['/blog/1&admin=1/x', '302 /posts/x?year=1%26admin%3D1'],
    ['/docs/a/b%3F', '308 https://docs.example.com:8443/a/b%3F'],
    ['/docs', '308 https://docs.example.com:8443/'],
    ['/store', '404'],
    ['/store?id=7', '301 /products/7'],
    ['/store?id=8', '301 /products/8'],
    ['/page', '200 page'],
    ['/forced', '301 /page'],
    ['/slash/', '200 slash'],
    ['/gone', '410 sorry'],
    ['/app/deep/link', '200 app'],
    ['/app/a.js', '200 code'],
    ['/img/a/b.jpg?w=1', '301 /photos/a/b.webp?w=1#top'],
    ['/cafe%CC%81', '301 /th%C3%A9'],
    ['/strip', '301 /x'],
    ['/strip/%5Cexample.com', '301 /%5Cexample.com/x'],
    ['/page', '301 https://new.example.com/page', 'old.example.com'],
  ]) {
    const { status, headers, text } = await gateway.get(path, { host });
    expect(status === 404 ? '404' : `${status} ${headers.location ?? text}`, path).toBe(wanted);
  }
});

test.each(Object.keys(savedAs))('_headers saved with %s', async (way) => {
  const gateway = await testWorker();
  gateway.site({ 'index.html': 'home', 'embed/map.html': 'map', _headers: savedAs[way](HEADERS) });
  expect((await gateway.get('/')).headers).toMatchObject({ 'x-frame-options': 'DENY', 'cache-control': 'no-cache' });
  const { text, headers } = await gateway.get('/embed/map');
  expect(text).toBe('map');
  expect(headers['x-frame-options']).toBeUndefined();
  expect(headers).toMatchObject({
    link: '</a.css>; rel=preload, </map.js>; rel=preload',
    'cache-control': 'max-age=60',
    'content-type': Buffer.from('text/x-émbed').toString('latin1'),
    'set-cookie': ['a=1; Path=/', 'b=2'],
  });
});

test('Basic-Auth guards every URL of a page, and is not sent on', async () => {
  const gateway = await testWorker();
  gateway.site({
    'index.html': 'home',
    'staff.html': 'private',
    'staff.html.gz': 'private',
    _headers: '/staff\n  Basic-Auth: ann:one bob:twö',
    _redirects: '/alias /staff.html 200',
  });
  const as = (who) => ({ headers: { authorization: `Basic ${Buffer.from(who).toString('base64')}` } });
  for (const path of ['/staff', '/staff.html', '/staff.html.gz', '//%73taff', '/alias']) {
    const admitted = await gateway.get(path, as('bob:twö'));
    expect(admitted).toMatchObject({ text: 'private', headers: { 'cache-control': 'private, no-cache' } });
    expect(admitted.headers['basic-auth']).toBeUndefined();
    expect((await gateway.get(path)).status).toBe(401);
    expect((await gateway.get(path, as('ann:twö'))).status).toBe(401);
  }
  expect((await gateway.get('/')).status).toBe(200);
});

test.each([
  ['_redirects', '/a /b\n\n/api/* https://api.example.com/:splat 200', /Line 3 .*proxying to another host/],
  ['_redirects', '/a /b 302 Country=fr', /conditions/],
  ['_redirects', '/a', /write it as/],
  ['_redirects', '/a /b 999', /status must be/],
  ['_redirects', 'a /b', /path starts with/],
  ['_redirects', '/a /b\n'.repeat(10_001), /Line 10001 and the rest/],
  ['_redirects', '#'.repeat(2 ** 20 + 1), /larger than 1 MB/],
  ['_redirects', '/a/* /b\n'.repeat(1001), /Line 1001 .*limit is 1,000/],
  ['_redirects', '/*/:a /b', /only plain text/],
  ['_headers', '  X-A: 1', /needs a path/],
  ['_headers', '/a\n  Transfer-Encoding: chunked', /sets transfer-encoding itself/],
  ['_headers', '/a\n  X-A: \0', /Name: value/],
])('a line of %s that cannot be used gets a note (%#)', (name, text, note) => {
  expect(ruleNotes(name, Buffer.from(text))).toEqual([expect.stringMatching(note)]);
});

test.each(['staff/*\n  Basic-Auth: ann:one', '/staff/*\n  Basic-Auth ann one', '#'.repeat(2 ** 20 + 1)])(
  'a _headers file that could lose a password is refused (%#)',
  (text) => {
    expect(() => ruleNotes('_headers', Buffer.from(text))).toThrow(/without their Basic-Auth password/);
  },
);
