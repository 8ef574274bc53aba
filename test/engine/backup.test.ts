import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliUser } from '../support/cli.js';
import { counterApp } from '../support/counter-app.js';
import { folder } from '../support/folders.js';
import { visit } from '../support/visit.js';
import { BASE, DOCKER, docker, engineServer } from './engine.js';

test('a backup brings back an image and its volume, and overwrites no volume', { timeout: 400_000 }, async () => {
  const old = await engineServer(DOCKER);
  const as = (env) => cliUser({ ...env, DOCKER_HOST: process.env.DOCKER_HOST, SHIPONCE_NODE_IMAGE: BASE });
  await old.api('PATCH', '/v1/projects/counter/env', { GREETING: 'hello' });
  const { url } = await old.deploy('counter', counterApp('v1'));
  await visit(url, '/', { method: 'POST' });
  const file = join(folder(), 'backup');
  expect(await as(old.env).json(['backup', file])).toMatchObject({ artifacts: 1, volumes: 1, gaps: [] });
  await old.stop();

  const env = { ...old.env, SHIPONCE_DATA_DIR: folder() };
  const restore = () => as(env)(['restore', file]);
  expect((await restore()).stderr).toContain('This engine runs the apps');
  await docker('rm', '-f', ...(await old.running()));
  expect((await restore()).stderr).toContain('is already here');

  await docker('volume', 'rm', ...(await docker('volume', 'ls', '-q', ...old.filter)));
  await docker('rmi', '-f', ...new Set(await docker('images', '-q', ...old.filter)));
  expect(await restore()).toMatchObject({ exitCode: 0, stderr: '' });
  await engineServer(env);
  await expect.poll(async () => (await visit(url)).text).toBe('v1 hello 1');
  expect((await visit(url, '/', { method: 'POST' })).text).toBe('v1 hello 2');
});
