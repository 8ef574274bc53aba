// Needs the images of test/support/with-language-images: npm run test:languages
import { expect, test } from 'vitest';
import { DJANGO, fastapi, goServer } from '../plan/languages/apps.js';
import { goLive } from '../plan/languages/live.js';
import { cliUser } from '../support/cli.js';
import { folder } from '../support/folders.js';
import { DOCKER, docker, engineServer } from './engine.js';

const FASTAPI = { 'requirements.txt': 'fastapi', 'main.py': fastapi('one') };

test('Python runs in the small image, with its system packages and not as root, and an edit reuses the install', async () => {
  const server = await engineServer(DOCKER);
  const files = { ...FASTAPI, 'shiponce.json': '{ "packages": ["tree"] }' };
  expect(await (await goLive(server, 'api', files)).get('/api/status')).toBe('"one"');
  const facts = `@app.get("/facts")\ndef facts():\n    import os, shutil\n    return [os.getuid(), shutil.which("tree"), os.path.exists("/wheels")]`;
  const { get, log } = await goLive(server, 'api', { ...files, 'main.py': fastapi() + facts });
  expect(JSON.parse(await get('/facts'))).toEqual([1000, '/usr/bin/tree', false]);
  expect(log).not.toContain('$ ');
});

test('Django has its tables and static files', async () => {
  const { get } = await goLive(await engineServer(DOCKER), 'shop', DJANGO);
  expect([await get('/'), await get('/static/site.css')]).toEqual(['0 users', 'p{}']);
});

test('Go runs beside its files, in an image without the compiler', { timeout: 600_000 }, async () => {
  const server = await engineServer(DOCKER);
  const files = {
    'go.mod': 'module example.com/shop\n\ngo 1.21\n',
    'cmd/server/main.go': goServer('one '),
    'page.txt': 'page',
  };
  expect(await (await goLive(server, 'go', files)).get()).toBe('one page');
  const [id] = await docker('ps', '-q', ...server.filter, '--filter', 'label=shiponce.instance');
  expect(await docker('exec', id, 'sh', '-c', 'id -u; command -v go || echo none')).toEqual(['1000', 'none']);
});

test('the Dockerfile of a plan builds an image that serves', async () => {
  const app = folder({ ...FASTAPI, '.env': 'SECRET=1' });
  expect(await cliUser()(['plan', app, '--dockerfile'])).toMatchObject({ exitCode: 0 });
  await docker('build', '-t', 'planned', app);
  const [id] = await docker('run', '-d', '--rm', '-p', '127.0.0.1:3210:3000', 'planned');
  await expect
    .poll(() => fetch('http://127.0.0.1:3210/api/status').then((answer) => answer.json(), String))
    .toBe('one');
  expect(await docker('exec', id, 'ls', '-A')).not.toContain('.env');
  await docker('kill', id);
});
