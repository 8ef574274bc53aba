import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder } from '../support/folders.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';
import { api, apiCode, LAYOUTS, vite } from './layout-inputs.js';
import { asText } from './sources.js';

const server = sharedServer();

async function live(project, files) {
  const deployment = await server.deploy(project, asText(files));
  const log = (await server.api('GET', `/v1/deployments/${deployment.id}/logs`)).body;
  expect(deployment.error, log).toBeNull();
  return async (path) => (await visit(deployment.url, path)).text;
}

test.each(Object.entries(LAYOUTS))('%s goes live whole', async (name, [files]) => {
  const get = await live(name, files);
  expect([await get('/'), await get('/api/items')]).toEqual(['<h1>The site</h1>', 'api /api/items']);
  expect(await get('/server/index.js')).not.toContain('createServer');
});

test('a root script that builds client/ gives its site', async () => {
  const scripts = { build: 'cd client && npm run build' };
  const get = await live('root-build', { 'package.json': { scripts }, ...vite('client/') });
  expect(await get('/')).toBe('<h1>The site</h1>');
});

test.each([
  ['stripped', `{ '/v1': { target, rewrite: (path) => path.replace(/^\\/v1/, '') } }`, 'api /items'],
  [
    'unstripped',
    `{ '/api': { target, rewrite: (path) => path.replace(/^\\/api/, '') }, '/v1': { target } }`,
    'api /v1/items',
  ],
  ['second', `{ '/api': { target }, '/v1': { target } }`, 'api /v1/items'],
])("the dev proxy's %s prefix reaches the API as it did in development", async (name, config, answer) => {
  const get = await live(name, { ...vite('client/', { config }), ...api('server/') });
  expect(await get('/v1/items')).toBe(answer);
});

test('an edit of the front end leaves the API running', async () => {
  const files = { 'frontend/index.html': 'one', ...api('backend/', apiCode('String(process.pid)')) };
  const pid = await (await live('edited', files))('/api');
  const get = await live('edited', { ...files, 'frontend/index.html': 'two' });
  expect([await get('/'), await get('/api')]).toEqual(['two', pid]);
});

test('every line of a Procfile runs', async () => {
  const notes = join(folder(), 'notes');
  await live('procfile', {
    Procfile: 'web: node web.js\nrelease: node note.js release\nworker: node note.js worker stay',
    'web.js': apiCode(),
    'note.js': `require('fs').appendFileSync(${JSON.stringify(notes)}, process.argv[2] + ' ');
      if (process.argv[3]) setInterval(() => {}, 1000);`,
  });
  await expect.poll(() => readFileSync(notes, 'utf8')).toBe('release worker ');
});
