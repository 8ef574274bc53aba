import { expect, test } from 'vitest';
import { sharedServer } from '../../support/shared-server.js';
import { DJANGO, fastapi, flask } from './apps.js';
import { goLive } from './live.js';

const server = sharedServer();
// One project, so that its downloads are fetched once.
const live = (files) => goLive(server, 'python', files);

test("a Procfile's gunicorn runs, and an edit reuses the install", async () => {
  const files = { Procfile: 'web: gunicorn app:app', 'requirements.txt': 'flask\r\npywin32==306\r\n' };
  expect(await (await live({ ...files, 'app.py': flask('one') })).get()).toBe('one');
  const edited = await live({ ...files, 'app.py': flask('two') });
  expect(await edited.get()).toBe('two');
  expect(edited.log).toContain('Dependencies are unchanged');
});

test('a script that prepares its app is run whole, with neither its port nor its debugger', async () => {
  const more = `@app.get("/broken")\ndef broken():\n    return 1 / 0\n@app.get("/ready")\ndef ready():\n    return app.config["READY"]
if __name__ == "__main__":\n    app.config.update(READY="yes")\n    app.run(debug=True, port=5000)\n`;
  const { ask, get } = await live({ 'app.py': flask('hello', more) });
  expect(await get('/ready')).toBe('yes');
  expect(await ask('/broken')).toMatchObject({ status: 500, text: expect.not.stringContaining('ZeroDivision') });
  expect((await ask('/console')).status).toBe(404);
});

test('a FastAPI back end answers beside its front end', async () => {
  const { get } = await live({
    'frontend/public/index.html': 'The site',
    'frontend/package.json': JSON.stringify({ scripts: { build: 'mkdir -p build && cp public/index.html build/' } }),
    'backend/pyproject.toml':
      '[project]\nname = "api"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["fastapi"]',
    'backend/server.py': fastapi(),
  });
  expect([await get('/'), await get('/api/status')]).toEqual(['The site', '"hello"']);
});

test('a new Django project has its tables, static files and uploads, and no debug page', async () => {
  const { ask, get } = await live(DJANGO);
  expect([await get('/'), await get('/static/site.css'), await get('/media/upload.txt')]).toEqual([
    '0 users',
    'p{}',
    'uploaded',
  ]);
  expect(await ask('/broken')).toMatchObject({ status: 500, text: expect.not.stringContaining('ZeroDivision') });
  expect((await ask('/media/%2e%2e%2fmanage.py')).text).not.toContain('import');
});
