import { expect, test } from 'vitest';
import { testServer } from '../support/server.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';

// With time to spare, so that a busy machine checks as much as an idle one.
const server = sharedServer({ SHIPONCE_PAGE_CHECK_SECONDS: '20' });

const FRAME = '<div id="root"></div><script type="module" src="/api/app.js"></script>';
const html = (body) => [200, { 'content-type': 'text/html' }, body];
const SCRIPT = [200, { 'content-type': 'text/javascript' }, 'render()'];

/** A server with these answers by path. It never answers a path whose answer is null. */
const serverApp = (answers, folder = '') => ({
  [`${folder}package.json`]: '{"scripts":{"start":"node server.js"}}',
  [`${folder}server.js`]: `const answers = ${JSON.stringify(answers)};
    require('node:http').createServer((request, response) => {
      if (answers[request.url] === null) return;
      const [status, headers, body] = answers[request.url] ?? [404, {}, ''];
      response.writeHead(status, headers).end(body);
    }).listen(process.env.PORT);`,
});
const codesOf = ({ status, error, warnings }) => [error?.code ?? status, ...warnings.map(({ code }) => code)];

test("a server's blank page never replaces one that works", async () => {
  const deploy = async (answers) => codesOf(await server.deploy('shop', serverApp(answers)));
  expect(await deploy({ '/': html(FRAME) })).toEqual(['succeeded', 'page_broken']);
  expect(await deploy({ '/': html(`${FRAME} `) })).toEqual(['succeeded', 'page_broken']);
  const working = await server.deploy('shop', serverApp({ '/': html(FRAME), '/api/app.js': SCRIPT }));
  expect(codesOf(working)).toEqual(['succeeded']);

  const { error } = await server.deploy('shop', serverApp({ '/': html(FRAME), '/api/app.js': html(FRAME) }));
  expect(error).toMatchObject({ code: 'page_broken', message: expect.stringContaining('/api/app.js') });
  expect((await visit(working.url, '/api/app.js')).text).toBe('render()');

  expect(await deploy({ '/': html('<h1>Shop</h1><link rel="stylesheet" href="/a.css"><script></script>') })).toEqual([
    'succeeded',
    'page_incomplete',
  ]);
  expect(await deploy({})).toEqual(['succeeded', 'page_incomplete']);
});

test('what works in a browser gets no warning', async () => {
  for (const answers of [
    {},
    { '/': [302, { location: '/', 'set-cookie': 'seen=1' }, ''] },
    { '/': html('<div id="root"></div><script src="/a.js"></script>'), '/a.js': html('render()') },
    { '/': html(FRAME), '/api/app.js': [401, {}, ''] },
  ])
    expect(codesOf(await server.deploy('sound', serverApp(answers)))).toEqual(['succeeded']);
});

test("a site's page is checked with what it loads from a server, which may be one that is kept", async () => {
  const app = (page) => ({
    'shiponce.json': JSON.stringify({
      services: { site: { root: 'site' }, api: { root: 'api', path: '/api', stripPath: true } },
    }),
    'site/index.html': page,
    ...serverApp({ '/app.js': SCRIPT }, 'api/'),
  });
  expect(codesOf(await server.deploy('both', app(FRAME)))).toEqual(['succeeded']);
  const { error } = await server.deploy('both', app(FRAME.replace('app.js', 'gone.js')));
  expect(error).toMatchObject({ code: 'page_broken', service: 'site' });
});

test('a script that never comes holds up no publish', async () => {
  const hasty = await testServer();
  const deployment = await hasty.deploy('slow', serverApp({ '/': html(FRAME), '/api/app.js': null }));
  expect(codesOf(deployment)).toEqual(['succeeded']);
  expect((await hasty.api('GET', `/v1/deployments/${deployment.id}/logs`)).body).toContain('too slowly');
});
