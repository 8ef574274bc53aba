import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nodeApp } from '../scenarios/apps.js';
import { cliUser } from '../support/cli.js';
import { folder } from '../support/folders.js';
import { visit } from '../support/visit.js';
import { DOCKER, docker, engineServer } from './engine.js';

test('a backup of an app with a volume restores on an engine that has nothing of it', async () => {
  const { DOCKER_HOST, SHIPONCE_NODE_IMAGE } = process.env;
  const shiponce = (env, ...args) => cliUser({ ...env, DOCKER_HOST, SHIPONCE_NODE_IMAGE })(args);
  const first = await engineServer(DOCKER);
  const { url } = await first.deploy('shop', nodeApp('kept', { volume: 'data' }));
  await visit(url, '/note', { method: 'POST', body: 'before' });
  const file = join(folder(), 'backup.tar.gz');
  expect(await shiponce(first.env, 'backup', file)).toMatchObject({ exitCode: 0, stderr: '' });
  expect((await visit(url, '/note', { method: 'POST', body: 'lost' })).status).toBe(200);
  expect(await first.running()).toHaveLength(1);

  await first.stop();
  await docker('rm', '-f', ...(await first.running()));
  await docker('volume', 'rm', ...(await docker('volume', 'ls', '-q', ...first.filter)));
  await docker('image', 'prune', '-af', ...first.filter);
  expect(await docker('images', '-q', ...first.filter)).toEqual([]);

  const env = { ...first.env, SHIPONCE_DATA_DIR: join(folder(), 'new') };
  expect(await shiponce(env, 'restore', file)).toMatchObject({ exitCode: 0, stderr: '' });
  await engineServer(env);
  await expect.poll(async () => (await visit(url)).status).toBe(200);
  await visit(url, '/note', { method: 'POST', body: 'after' });
  expect((await visit(url, '/notes')).text).toBe('before\nafter\n');
});
