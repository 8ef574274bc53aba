import { expect, test } from 'vitest';
import { nodeApp } from '../scenarios/apps.js';
import { projectOn } from '../snapshots/rig.js';
import { visit } from '../support/visit.js';
import { DOCKER, docker, engineServer, SWARM } from './engine.js';

const settings = process.env.SHIPONCE_REGISTRY ? SWARM : DOCKER;

test('in containers, a busy app is copied at one moment, restored, measured, and erased', async () => {
  const server = await engineServer({ ...settings, SHIPONCE_DISK_CHECK_SECONDS: '1' });
  const app = projectOn(server, 'shop');
  const files = nodeApp('v1', { volume: 'data' });
  // The second file is never ahead of the first, and at most one step behind it.
  files['server.js'] += `
    const sizes = ['data/a', 'data/b'].map((name) => (fs.existsSync(name) ? fs.statSync(name).size : 0));
    if (![0, 1].includes(sizes[0] - sizes[1])) throw new Error('torn: ' + sizes);
    for (const name of ['data/a', 'data/b']) fs.writeFileSync(name, '');
    setInterval(() => ['data/a', 'data/b'].forEach((name) => fs.appendFileSync(name, '+')), 1);`;
  const { url } = await server.deploy('shop', files);
  await visit(url, '/note', { method: 'POST', body: 'kept' });
  const { id: snapshotId } = await app.take();
  await visit(url, '/note', { method: 'POST', body: 'undone' });

  expect(await app.change('restore', { snapshotId })).toMatchObject({ error: null, live: true });
  await visit(url, '/note', { method: 'POST', body: 'later' });
  expect((await visit(url, '/notes')).text).toBe('kept\nlater\n');
  await expect.poll(async () => (await app.list()).disk.bytes).toBeGreaterThan(0);

  const { deployment } = (await server.api('DELETE', `${app.path}?deleteVolume=true`)).body;
  expect(await server.finished(deployment.id)).toMatchObject({ error: null });
  expect(await docker('volume', 'ls', '-q', ...server.filter)).toEqual([]);
});
