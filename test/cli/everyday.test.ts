import { expect, test } from 'vitest';
import { cliUser, heard } from '../support/cli.js';
import { folder } from '../support/folders.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';

const server = sharedServer();
const user = () => cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });

test('an app with env and a volume is run, read and deleted', async () => {
  const shiponce = user();
  const cwd = folder({ '.env': '\ufeffFROM_FILE="a # b"\r\nUNWANTED=1\r\n' });
  await shiponce(['env', 'import', '.env', '-p', 'app'], { cwd });
  await shiponce(['env', 'set', 'PAIR=x=$y', '-p', 'app']);
  await shiponce(['env', 'set', 'PIPED', '-p', 'app'], { input: 'line 1\nline 2\n' });
  expect((await shiponce.json(['env', 'unset', 'UNWANTED', '-p', 'app'])).names).toEqual([
    'FROM_FILE',
    'PAIR',
    'PIPED',
  ]);
  const { url } = await server.deploy('app', {
    'package.json': '{ "scripts": { "start": "node server.cjs" } }',
    'shiponce.json': '{ "volume": "data" }',
    'server.cjs': `require('http').createServer((request, response) => {
      console.log('saw', request.url);
      response.end(JSON.stringify(process.env));
    }).listen(process.env.PORT)`,
  });

  const env = JSON.parse((await visit(url, '/early')).text);
  expect(env).toMatchObject({ FROM_FILE: 'a # b', PAIR: 'x=$y', PIPED: 'line 1\nline 2' });
  const following = shiponce(['logs', 'app', '--runtime', '--follow']);
  const output = heard(following.stdout);
  await expect.poll(output).toContain('saw /early');
  await visit(url, '/late');
  await expect.poll(output).toContain('saw /late');
  following.kill();
  expect((await shiponce.json(['sleep', '15m', '-p', 'app'])).project.sleepAfterSeconds).toBe(900);
  expect((await shiponce.json(['sleep', 'off', '-p', 'app'])).project.sleepAfterSeconds).toBeNull();

  expect((await shiponce.json(['delete', 'app'])).error.message).toContain('--yes');
  expect((await shiponce.json(['delete', 'app', '--yes'])).error.message).toContain('--delete-volume');
  expect((await visit(url)).status).toBe(200);
  expect((await shiponce(['delete', 'app', '--yes', '--delete-volume'])).stdout).toBe('Deleted "app".');
  expect((await visit(url)).status).toBe(404);
});

test('rollback names the variables that differ; rename, unpublish and history follow', async () => {
  const shiponce = user();
  const { url } = await server.deploy('site', { 'index.html': 'one' });
  await server.api('PATCH', '/v1/projects/site/env', { ADDED: 'later' });
  await server.deploy('site', { 'index.html': 'two' });

  expect((await shiponce(['rollback', '-p', 'site'])).stdout).toMatch(/^Live at .*differ.*ADDED$/s);
  expect((await visit(url)).text).toBe('one');
  await shiponce(['rollback', '2', '-p', 'site']);
  const renamed = (await shiponce.json(['rename', 'moved', '-p', 'site'])).deployment.url;
  expect((await visit(renamed)).text).toBe('two');
  expect((await shiponce(['list', 'sit'])).stdout).toMatch(/^site +online +http:\/\/moved\./m);
  expect((await shiponce(['cancel', '5', '-p', 'site'])).exitCode).toBe(1);

  await shiponce(['unpublish', 'site']);
  expect((await shiponce(['status', 'site'])).stdout).toMatch(/State +offline/);
  const history = (await shiponce(['history', 'site', '-n', '4'])).stdout.split('\n');
  expect(history.map((row) => row.split(/ +/)[2])).toEqual(['KIND', 'unpublish', 'rename', 'rollback', 'rollback']);
});

test('a preview leaves the live app alone until it is shipped', async () => {
  const shiponce = user();
  const { url } = await server.deploy('shop', { 'index.html': 'live' });

  const preview = await shiponce.json(['preview', folder({ 'index.html': 'draft' }), '-p', 'shop', '--label', 'pr-1']);
  expect([(await visit(preview.deployment.url)).text, (await visit(url)).text]).toEqual(['draft', 'live']);
  expect((await shiponce(['previews', 'shop'])).stdout).toMatch(/^pr-1 +online/m);

  await shiponce(['ship', 'pr-1', '-p', 'shop']);
  expect((await visit(url)).text).toBe('draft');
});

test('accounts, tokens, domains and webhooks are made, listed and removed', async () => {
  const shiponce = user();
  const { account, token } = await shiponce.json([
    'accounts',
    'create',
    'acme',
    '--storage',
    '2GB',
    '--projects',
    'none',
  ]);
  expect(account.limits).toMatchObject({ storageBytes: 2e9, projects: null });
  const env = { SHIPONCE_TOKEN: token };
  const scoped = await shiponce.json(['tokens', 'create', 'ci', '-p', 'web', '--expires', '1h'], { env });
  const asScoped = { env: { SHIPONCE_TOKEN: scoped.secret } };
  expect((await shiponce(['whoami'], asScoped)).stdout).toMatch(/acme.*for "web"/s);
  await shiponce(['tokens', 'revoke', scoped.token.id], { env });
  expect((await shiponce.json(['whoami'], asScoped)).error).toEqual({
    code: 'unauthorized',
    message: expect.stringContaining('came from SHIPONCE_TOKEN'),
  });
  await shiponce(['accounts', 'suspend', account.id]);
  expect((await shiponce(['accounts', 'list'])).stdout).toMatch(/acme.*suspended/);

  await server.deploy('named', { 'index.html': 'x' });
  expect((await shiponce(['domains', 'add', 'shop.example.com', '-p', 'named'])).stdout).toContain('TXT');
  await shiponce(['domains', 'remove', 'shop.example.com', '-p', 'named']);
  expect((await shiponce(['domains', 'list', '-p', 'named'])).stdout).toBe('No domains.');

  const { webhook } = await shiponce.json(['webhooks', 'add', 'https://hooks.example.com/a', '-p', 'named']);
  expect((await shiponce(['webhooks', 'list'])).stdout).toContain(webhook.id);
  expect((await shiponce(['webhooks', 'remove', webhook.id])).exitCode).toBe(0);
});
