import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nodeApp } from '../scenarios/apps.js';
import { page } from '../support/accounts.js';
import { cliUser } from '../support/cli.js';
import { folder, writeFiles } from '../support/folders.js';
import { hasReleased, released } from '../support/released.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const served = async (url) => JSON.parse((await visit(url)).text);

test.skipIf(!hasReleased)('the released CLI and SDK work against this server', async () => {
  const [{ dist, program }, server] = await Promise.all([released(), testServer()]);
  const cli = cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token }, program);
  const cwd = folder(nodeApp(1));
  async function run(...args) {
    const { exitCode, all } = await cli(args, { cwd, all: true });
    expect(exitCode, all).toBe(0);
    return all;
  }
  const { createClient } = await import(/* @vite-ignore */ join(dist, 'client/index.js'));
  const client = createClient({ url: server.url, token: server.token });

  await run('publish', '--project', 'shop');
  await run('env', 'set', 'GREETING=hello there');
  writeFiles(cwd, { version: '2' });
  await run('publish');
  const { url } = await client.projects.get('shop');
  expect(await served(url)).toMatchObject({ version: '2', env: { GREETING: 'hello there' } });
  expect(await run('status')).toContain(url);
  expect(await run('logs')).toContain('The app answers');
  await run('rollback');
  expect((await served(url)).version).toBe('1');
  expect((await served((await run('preview')).match(/http:\S+\.localhost:\d+/)[0])).version).toBe('2');
  expect(await run('tokens', 'create', 'ci')).not.toContain('undefined');

  const press = () => client.publish('site', { source: { files: page('home') } });
  const presses = await Promise.all([press(), press(), press()]);
  expect(presses.map(({ shipped }) => shipped)).toEqual([true, true, true]);
  expect(new Set(presses.map(({ deployment }) => deployment.id)).size).toBe(1);
  expect((await visit(presses[0].deployment.url)).text).toBe('home');
  const broken = await client.publish('shop', { source: { files: nodeApp('crash') } });
  expect(broken).toMatchObject({ shipped: false, deployment: { error: { code: 'start_failed' } } });
  await run('delete', '--yes');
  expect((await visit(url)).status).toBe(404);
});
