import { expect, test } from 'vitest';
import { checkPage } from '../../src/sites/page/check.js';
import { testApp } from '../support/gateway.js';
import { publish, review } from './support.js';

const shell = (tags) => `<!doctype html><title>An app</title><div id="root"></div>${tags}`;
const module = (src) => `<script type="module" src="${src}"></script>`;
const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

test('a site built for a prefix is served with and without it', async () => {
  const built = {
    'index.html': shell(module('/my-repo/assets/a.js')),
    'assets/a.js': 'code',
    'docs/index.html': 'docs',
  };
  const { get, warnings } = await publish({ _redirects: '/old /docs/' }, { built, hasLiveVersion: true });
  expect(warnings).toEqual([]);
  for (const path of ['/', '/my-repo/', '/my-repo/deep/link']) expect((await get(path)).text).toBe(built['index.html']);
  expect((await get('/my-repo/assets/a.js')).text).toBe('code');
  for (const path of ['/my-repo/docs', '/my-repo/old'])
    expect((await get(path)).headers.location).toBe('/my-repo/docs/');
});

test('visitors are sent to the prefix if the code expects it', async () => {
  const built = { 'index.html': shell(module('/my-repo/a.js')), 'a.js': 'router({ basename: "/my-repo" })' };
  const { get } = await publish({}, { built });
  expect(await get('/?a=1')).toMatchObject({ status: 302, headers: { location: '/my-repo/?a=1' } });
  expect((await get('/my-repo/')).status).toBe(200);
});

test('a file whose name differs only in case is found', async () => {
  const { get, warnings } = await publish({ 'index.html': shell(module('JS/App.js')), 'js/app.js': 'code' });
  expect(warnings).toEqual([]);
  expect((await get('/JS/App.js')).text).toBe('code');
});

test('a page with no entry script is warned of, with the tag that it lacks', async () => {
  const tags = '<script src="https://cdn.example.com/css.js"></script><script type="importmap">{}</script>';
  const reviewed = await review({ 'index.tsx': '' }, { built: { 'index.html': shell(tags) }, hasLiveVersion: true });
  expect(codesOf(reviewed)).toEqual(['no_entry_script']);
  expect(reviewed.said).toContain(module('/index.tsx'));
});

test.each([
  [{ 'index.html': shell(module('/gone.js')) }, /gone\.js \(which answers 404\)/],
  [{ 'index.html': shell('<script src="gone.js"></script>'), _redirects: '/* /index.html 200' }, /a page is sent/],
  [{ 'index.html': shell(module('/main.tsx')), 'main.tsx': '' }, /"build" script/],
  [{ 'index.html': 'home', _redirects: '/ /a 302!\n/a / 302' }, /redirects without end/],
  [{ 'index.html': shell(module('/a.js')), 'a.js': '' }, /mounted at \/admin\//, { path: '/admin', otherPaths: ['/'] }],
])('a page that is certainly broken does not replace a live one (%#)', async (files, cause, options) => {
  await expect(review(files, { ...options, hasLiveVersion: true })).rejects.toMatchObject({
    code: 'page_broken',
    message: expect.stringMatching(cause),
  });
  expect(codesOf(await review(files, options))).toEqual(['page_broken']);
});

test.each([
  ['<h1>Hello</h1><script src="old.js"></script>', ['page_incomplete']],
  [shell(`${module('a.js')}<link rel="stylesheet" href="/index.css">`), ['page_incomplete']],
  [shell(`<base href="/">${module('a.js?v=1')}<script src="/_vercel/insights/script.js"></script>`), []],
  [shell(`${module('/api/config.js')}<!-- ${module('x.js')} --><template>${module('y.js')}</template>`), []],
  [shell('<script>document.body.append("Hello")</script>'), []],
])('any other page is published (%#)', async (page, codes) => {
  const reviewed = await review({ 'index.html': page, 'a.js': '' }, { hasLiveVersion: true, otherPaths: ['/api'] });
  expect(codesOf(reviewed)).toEqual(codes);
});

test('the check works on a running server', async () => {
  const { address } = await testApp((request, response) => {
    if (request.url === '/') response.writeHead(302, { location: '/app/' }).end();
    else
      response
        .writeHead(request.url === '/app/' ? 200 : 500, { 'content-type': 'text/html' })
        .end(shell(module('a.js')));
  });
  const check = await checkPage(async (path) => {
    const answer = await fetch(`http://${address}${path}`, { redirect: 'manual' });
    const { status, headers } = answer;
    return {
      status,
      type: headers.get('content-type') ?? '',
      location: headers.get('location'),
      text: () => answer.text(),
    };
  }, '/');
  expect(check).toMatchObject({ isBroken: true, assets: [{ path: '/app/a.js', fault: 'answers 500' }] });
});
