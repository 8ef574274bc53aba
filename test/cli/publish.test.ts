import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliUser, heard } from '../support/cli.js';
import { folder, writeFiles } from '../support/folders.js';
import { gatedSite } from '../support/gated-site.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';

const server = sharedServer();
const localUser = () => cliUser({ SHIPONCE_DATA_DIR: server.env.SHIPONCE_DATA_DIR });

test('a folder goes live under its own name with no login, and only an edit is sent again', async () => {
  const shiponce = localUser();
  const files = { 'index.html': 'one', 'about.html': 'about', '.env': 'KEY=1' };
  const cwd = join(folder(), 'My Café App');
  writeFiles(cwd, files);

  const first = await shiponce(['publish'], { cwd });
  const url = `http://my-cafe-app.localhost:${server.env.SHIPONCE_GATEWAY_PORT}`;
  expect(first).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(`Live at ${url}`) });
  expect(first.stderr).toContain(`/My Café App/.env' --project 'My Café App'\n`);
  expect(first.stderr).not.toContain('\x1b');

  writeFiles(cwd, { 'index.html': 'two' });
  expect((await shiponce(['publish'], { cwd })).stderr).toContain('Sent 1 of 2 files');
  expect((await visit(url)).text).toBe('two');
  expect(await shiponce.json(['publish', cwd])).toMatchObject({
    alreadyLive: true,
    deployment: { number: 2, project: 'My Café App', startedBy: { via: 'cli' } },
  });
});

test('publishing loads neither fetch, zod nor the server', async () => {
  const record = join(folder(), 'loaded');
  const probe = folder({
    'hooks.mjs': `import { appendFileSync } from 'node:fs';
      export const load = (url, context, next) => (appendFileSync(${JSON.stringify(record)}, url + '\\n'), next(url, context));`,
    'probe.mjs': `import { register } from 'node:module';
      register('./hooks.mjs', import.meta.url);
      process.on('exit', () => console.error(process.moduleLoadList.join('\\n')));`,
  });
  const env = { NODE_OPTIONS: `--import ${join(probe, 'probe.mjs')}` };

  const { exitCode, stderr } = await localUser()(['publish', folder({ 'index.html': 'x' })], { env });

  expect(exitCode).toBe(0);
  const loaded = readFileSync(record, 'utf8') + stderr;
  expect(loaded).toMatch(/commander.*NativeModule http$/ms);
  expect(loaded).not.toMatch(/undici|\/(zod|fastify|kysely|pino|@clack|@modelcontextprotocol)\//);
});

test('two apps that each publish dist, and two folders of one name, do not overwrite each other', async () => {
  const shiponce = localUser();
  const root = folder({ 'shop/dist/index.html': 'shop', 'blog/dist/index.html': 'blog', 'old/shop/index.html': 'old' });
  const publish = (path, ...args) => shiponce.json(['publish', ...args], { cwd: join(root, path) });

  const shop = await publish('shop', 'dist');
  expect((await publish('blog', 'dist')).deployment.project).toBe('blog');
  expect((await publish('old/shop')).error).toMatchObject({
    code: 'name_in_use',
    message: expect.stringContaining(join('shop', 'dist')),
  });
  await publish('old/shop', '--project', 'old-shop');
  expect((await publish('old/shop')).deployment.project).toBe('old-shop');

  expect((await visit(shop.deployment.url)).text).toBe('shop');
  expect((await shiponce.json(['status'], { cwd: join(root, 'shop') })).project.name).toBe('shop');
});

test('a script replaces an app that was published from elsewhere only when it names the project', async () => {
  const shiponce = localUser();
  const { url } = await server.deploy('theirs', { 'index.html': 'theirs' });
  const root = folder({ 'a/theirs/index.html': 'mine', 'b/theirs/index.html': 'theirs' });
  const cwd = join(root, 'a/theirs');

  expect((await shiponce(['preview'], { cwd })).exitCode).toBe(0);
  expect((await shiponce.json(['publish'], { cwd })).error.code).toBe('name_in_use');
  expect((await localUser().json(['publish', join(root, 'b/theirs')])).alreadyLive).toBe(true);
  expect((await shiponce(['publish', '-p', 'other', '--slug', 'theirs'], { cwd })).stderr).toContain('with --slug');
  expect((await visit(url)).text).toBe('theirs');
  await shiponce(['publish', '--project', 'theirs'], { cwd });
  expect((await visit(url)).text).toBe('mine');
});

test('a command typed in the wrong folder uploads nothing and makes no project', async () => {
  const shiponce = localUser();
  const cwd = folder({ 'unborn/package.json': '{}' });

  expect((await shiponce.json(['publish'])).error.message).toContain('home folder');
  expect((await shiponce.json(['env', 'set', 'A=1'], { cwd })).error.message).toContain('--project');
  expect((await shiponce(['env', 'set', 'A=1'], { cwd: join(cwd, 'unborn') })).stdout).toContain('Publish "unborn"');
});

test('Ctrl-C leaves the build running, a second command follows it, and replaced files exit 1', async () => {
  const shiponce = localUser();
  const { files, open } = gatedSite('built');
  const args = ['publish', folder(files), '--project', 'race', '--json'];
  const first = shiponce(args);
  await expect.poll(heard(first.stderr)).toContain('at the gate');

  first.kill('SIGINT');
  const stopped = await first;
  const { deploymentId } = JSON.parse(stopped.stdout).error;
  expect(stopped).toMatchObject({ exitCode: 130, stderr: expect.stringContaining(`shiponce cancel ${deploymentId}`) });

  const edited = shiponce(['publish', folder({ 'index.html': 'edited' }), '--project', 'race']);
  await expect.poll(heard(edited.stderr)).toContain('Yours goes next');
  const reverted = shiponce(args);
  await expect.poll(heard(reverted.stderr)).toContain(`Following deployment ${deploymentId}`);
  expect(await edited).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringContaining('Nothing failed') });
  const following = shiponce(['logs', 'race', '--follow', '--deployment', deploymentId]);
  await expect.poll(heard(following.stdout)).toContain('at the gate');
  open();

  const { exitCode, stdout } = await reverted;
  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ joined: true, deployment: { id: deploymentId, status: 'succeeded' } });
  expect((await following).stdout).toContain('past the gate');
});

test('a failed or cancelled build exits 1, with its cause and what is still live', async () => {
  const shiponce = localUser();
  await server.deploy('broken', { 'index.html': 'works' });
  const { files, open } = gatedSite('', { fails: true });
  const args = ['publish', folder(files), '--project', 'broken', '--json'];

  const cancelled = shiponce(args);
  await expect.poll(heard(cancelled.stderr)).toContain('at the gate');
  expect((await shiponce(['cancel', '--project', 'broken'])).stdout).toBe('Cancelled deployment #2.');
  expect(await cancelled).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('"outcome":"cancelled"') });

  open();
  const failed = await shiponce(args);
  expect(failed.exitCode).toBe(1);
  expect(JSON.parse(failed.stdout).deployment.error.code).toBe('build_failed');
  expect(failed.stderr).toMatch(/the page is broken.*#1 is still live/s);
  expect((await shiponce(['logs', 'broken'])).stdout).toContain('the page is broken');
});

test.each([
  [['publish', 'missing'], 'invalid_usage'],
  [['publish', '--no-such-flag'], 'invalid_usage'],
  [['publish', '--slug', 'Not A Slug'], 'invalid_request'],
])('%j with --json prints one error object', async (args, code) => {
  const { exitCode, stdout } = await localUser()([...args, '--json'], { cwd: folder({ 'index.html': 'x' }) });
  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout)).toEqual({ error: { code, message: expect.any(String) } });
});
