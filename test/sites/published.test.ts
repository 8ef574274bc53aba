import { expect, test } from 'vitest';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';

const server = sharedServer();

test('a publish reports what it withheld, and a refused one leaves the site as it was', async () => {
  const files = { 'index.html': 'home', 'api/hello.js': 'export default (req, res) => res.end();' };
  const first = await server.deploy('functions', files);
  expect(first.warnings).toEqual([{ code: 'files_withheld', message: expect.stringContaining('api/hello.js') }]);
  expect((await visit(first.url, '/api/hello.js')).status).toBe(404);

  const second = await server.deploy('functions', { ...files, 'index.html': '<script>fetch("/api/hello")</script>' });
  expect(second.error.code).toBe('server_code_needed');
  expect((await visit(first.url)).text).toBe('home');
});

test('a built site gets the password at the top of its project, and a warning for a variable in its output', async () => {
  await server.api('PATCH', '/v1/projects/built/env', { MAIL_KEY: 'mail-0123456789' });
  const { url, warnings } = await server.deploy('built', {
    'package.json': JSON.stringify({ scripts: { build: 'mkdir dist && echo $MAIL_KEY > dist/index.html' } }),
    _headers: '/*\n  Basic-Auth: ann:one',
  });
  expect(warnings).toContainEqual({ code: 'variable_exposed', message: expect.stringContaining('MAIL_KEY') });
  expect((await visit(url)).status).toBe(401);
});

test('a Python script with no list of packages is withheld from the site beside it, and not run', async () => {
  const files = { 'index.html': 'home', 'backend/app.py': 'from flask import Flask' };
  const { url, error, warnings } = await server.deploy('script', files);
  expect(error).toBeNull();
  expect(warnings).toEqual([{ code: 'files_withheld', message: expect.stringContaining('backend/app.py') }]);
  expect((await visit(url, '/backend/app.py')).status).toBe(404);
});
