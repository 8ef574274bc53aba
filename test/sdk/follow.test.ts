import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { createClient } from '../../src/clients/sdk/index.js';
import { gatedSite } from '../support/gated-site.js';
import { testServer } from '../support/server.js';
import { bin } from '../support/server-process.js';
import { sharedServer } from '../support/shared-server.js';
import { visit } from '../support/visit.js';
import { recorder } from './recorder.js';

const server = sharedServer();
const page = (text) => ({ source: { files: { 'index.html': text } } });

test('the example in docs/sdk.md publishes', async () => {
  const [, example] = /```js\n(.*?)```/s.exec(readFileSync('docs/sdk.md', 'utf8'));
  const input = example.replace('shiponce/client', join(bin, '../../clients/sdk/index.js'));
  const env = { SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token };

  const { stdout } = await execa(process.execPath, ['--input-type=module'], { input, env });

  expect((await visit(stdout)).text).toBe('<h1>Hello</h1>');
});

test('three presses end on one deployment, and two of them joined it', async () => {
  const client = createClient(server);
  const { files, open } = gatedSite('once');
  const seen = [recorder(), recorder(), recorder()];

  const presses = seen.map((options) => client.publish('presses', { source: { files } }, options));
  await expect
    .poll(() => seen.flatMap((one) => one.answers()).sort())
    .toEqual(['in_progress', 'in_progress', 'started']);
  open();

  const results = await Promise.all(presses);
  expect(results.map(({ shipped }) => shipped)).toEqual([true, true, true]);
  expect(results.filter(({ joined }) => joined)).toHaveLength(2);
  expect(new Set(results.map(({ deployment }) => deployment.id)).size).toBe(1);
  for (const one of seen) expect(one.log()).toContain('past the gate');
  expect((await client.publish('presses', { source: { files } })).outcome).toBe('already_live');
});

test('newer files go next, and the files that they replace are not reported as shipped', async () => {
  const client = createClient(server);
  const { files, open } = gatedSite('first');
  const running = await client.start.publish('queue', { source: { files } });
  const [older, newer] = [recorder(), recorder()];

  const replaced = client.publish('queue', page('older'), older);
  await expect.poll(older.answers).toEqual(['queued']);
  const last = client.publish('queue', page('newer'), newer);
  expect(await replaced).toMatchObject({ outcome: 'superseded', shipped: false });
  open();

  const { shipped, deployment } = await last;
  expect(shipped).toBe(true);
  expect(newer.of('answer')[0].answer.behind).toBe(running.deployment.id);
  expect((await visit(deployment.url)).text).toBe('newer');
});

test('a change that cannot queue waits for the running one, then does its own work', async () => {
  const client = createClient(server);
  const { files, open } = gatedSite('renamed');
  await client.publish('busy', page('old'));
  await client.start.publish('busy', { source: { files } });
  const seen = recorder();

  const renaming = client.rename('busy', { slug: 'calm' }, seen);
  await expect.poll(seen.answers).toEqual(['in_progress']);
  open();

  const { deployment } = await renaming;
  expect(seen.answers()).toEqual(['in_progress', 'started']);
  expect(seen.log()).not.toContain('gate');
  expect(deployment).toMatchObject({ kind: 'rename', slug: 'calm', status: 'succeeded' });
  expect((await visit(deployment.url)).text).toBe('renamed');
});

test('each rollback goes one version further back, past renames and forced repeats', async () => {
  const client = createClient(server);
  for (const text of ['one', 'two', 'three']) await client.publish('back', page(text));
  await client.publish('back', { ...page('three'), force: true });
  await client.rename('back', { slug: 'forth' });
  async function rollBack() {
    const { deployment } = await client.rollback('back', { deploymentId: (await client.rollbackTarget('back')).id });
    return (await visit(deployment.url)).text;
  }

  expect([await rollBack(), await rollBack()]).toEqual(['two', 'one']);
  await expect(rollBack()).rejects.toMatchObject({ code: 'release_unavailable' });

  await client.publish('back', page('four'));
  expect(await rollBack()).toBe('one');
  await client.unpublish('back');
  expect(await rollBack()).toBe('one');
});

test('a follower outlasts a killed server', async () => {
  const first = await testServer();
  const { files, open } = gatedSite('survived');
  const seen = recorder();
  const publishing = createClient(first).publish('app', { source: { files } }, seen);
  await expect.poll(seen.log).toContain('at the gate');

  await first.stop('SIGKILL');
  await testServer(first.env);
  open();

  const { shipped, deployment } = await publishing;
  expect(shipped).toBe(true);
  expect((await visit(deployment.url)).text).toBe('survived');
});

test('a follower goes on to the successor that has its inputs', async () => {
  const impatient = { SHIPONCE_HEARTBEAT_SECONDS: '0.1', SHIPONCE_LEASE_SECONDS: '0.2' };
  const api = await testServer({ SHIPONCE_ROLES: 'api,gateway', ...impatient });
  const { SHIPONCE_DATA_DIR } = api.env;
  const worker = () => testServer({ SHIPONCE_DATA_DIR, SHIPONCE_ROLES: 'orchestrator', SHIPONCE_INSTANCE: 'worker' });
  const doomed = await worker();
  const client = createClient(api);
  const { files, open } = gatedSite('hi');
  const seen = recorder();
  const publishing = client.publish('app', { source: { files } }, seen);
  await expect.poll(seen.log).toContain('at the gate');

  await doomed.stop('SIGKILL');
  await expect.poll(async () => (await client.start.publish('app', { source: { files } })).outcome).toBe('started');
  open();
  await worker();

  expect(await publishing).toMatchObject({ shipped: true, joined: true, deployment: { number: 2 } });
  expect(seen.of('replaced')).toHaveLength(1);
});
