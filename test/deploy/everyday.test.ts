import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { nodeApp, startBarrier } from '../scenarios/apps.js';
import { appProcesses } from '../scenarios/processes.js';
import { onEachDatabase } from '../support/databases.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const served = async (url) => JSON.parse((await visit(url)).text);
const site = (text) => ({ 'index.html': text });

async function act(server, method, path, body) {
  const answer = await server.api(method, `/v1/projects/${path}`, body);
  expect(answer.status, JSON.stringify(answer.body)).toBe(202);
  return { ...answer.body, deployment: await server.finished(answer.body.deployment.id) };
}

test('cancel ends the build or the start, and the old version serves on', async () => {
  const barrier = await startBarrier();
  const server = await testServer();
  const { url } = await server.deploy('shop', nodeApp('old'));
  await server.api('PATCH', '/v1/projects/shop/env', barrier.env);
  for (const stage of ['build', 'start']) {
    barrier.hold(stage);
    const { body } = await server.publish(
      'shop',
      nodeApp(stage, stage === 'build' ? { build: 'node wait.js build' } : {}),
    );
    await expect.poll(() => barrier.arrivals(stage)).toHaveLength(1);
    expect((await server.api('POST', `/v1/deployments/${body.deployment.id}/cancel`)).body.deployment.status).toBe(
      'cancelled',
    );
    await expect.poll(() => barrier.arrivals(stage)[0].gone).toBe(true);
    expect((await served(url)).version).toBe('old');
  }
});

test('a failed build, release command or health check gives its cause and last output, and the old version serves on', async () => {
  const server = await testServer();
  const { url } = await server.deploy('shop', nodeApp('old'));
  await server.stop();
  const impatient = await testServer({
    ...server.env,
    SHIPONCE_ROLES: 'api,orchestrator',
    SHIPONCE_START_SECONDS: '3',
  });
  const failing = { 'fail.js': 'console.error("the real cause"); process.exit(2)' };
  for (const [files, code, stage] of [
    [{ ...nodeApp(1, { build: 'node fail.js' }), ...failing }, 'build_failed', 'building'],
    [{ ...nodeApp(1, { release: 'node fail.js' }), ...failing }, 'release_command_failed', 'releasing'],
    [
      { ...nodeApp(1), 'server.js': 'console.log("the real cause"); setInterval(() => {}, 1000)' },
      'health_check_failed',
      'releasing',
    ],
  ]) {
    expect((await impatient.deploy('shop', files)).error).toEqual({
      code,
      stage,
      service: 'web',
      fix: expect.any(String),
      message: expect.stringContaining('the real cause'),
    });
  }
  await impatient.stop();
  await testServer(server.env);
  await expect.poll(async () => (await served(url)).version).toBe('old');
});

test("a rollback restores a deployment's files and env with no build or migration, and names what differs", async () => {
  const barrier = await startBarrier();
  const server = await testServer();
  const awkward = { PEM: '-----BEGIN-----\nA $B "c" \'d\' #e \\n\n-----END-----\n', COLOUR: 'red' };
  const settings = { build: 'node wait.js build', release: 'node wait.js release' };
  await server.api('PATCH', '/v1/projects/shop/env', { ...barrier.env, ...awkward });
  const first = await server.deploy('shop', nodeApp(1, settings));
  const changed = await server.api('PATCH', '/v1/projects/shop/env', { COLOUR: 'blue', ADDED: 'yes' });
  expect(changed.body).toEqual({ names: ['ADDED', 'BARRIER', 'COLOUR', 'PEM'], pending: ['ADDED', 'COLOUR'] });
  await server.deploy('shop', nodeApp(2));

  const { deployment, envDiffers } = await act(server, 'POST', 'shop/rollback', { deploymentId: first.id });
  expect(deployment).toMatchObject({ status: 'succeeded', kind: 'rollback', rollbackOf: first.id });
  expect(envDiffers).toEqual(['ADDED', 'COLOUR']);
  const { version, env } = await served(first.url);
  expect({ version, env }).toMatchObject({ version: '1', env: awkward });
  expect(env).not.toHaveProperty('ADDED');
  expect([barrier.arrivals('build').length, barrier.arrivals('release').length]).toEqual([1, 1]);
  expect((await server.api('POST', '/v1/projects/shop/rollback', { deploymentId: first.id })).body.alreadyLive).toBe(
    true,
  );
});

onEachDatabase('everyday work', (dialect) => {
  test('rename, unpublish, rollback and delete each change what visitors get', async () => {
    const server = await testServer({ dialect });
    const first = await server.deploy('shop', site('one'));
    const renamed = (await act(server, 'POST', 'shop/rename', { slug: 'store' })).deployment;
    expect([(await visit(first.url)).status, (await visit(renamed.url)).text]).toEqual([404, 'one']);

    await act(server, 'POST', 'shop/unpublish');
    expect((await visit(renamed.url)).status).toBe(404);
    expect((await server.api('GET', '/v1/projects/shop')).body.project).toMatchObject({
      state: 'offline',
      live: null,
      slug: 'store',
    });
    expect((await server.api('POST', '/v1/projects/shop/rename', { slug: 'x' })).body.code).toBe('not_live');

    await act(server, 'POST', 'shop/rollback', { deploymentId: first.id });
    expect((await visit(renamed.url)).text).toBe('one');

    expect((await act(server, 'DELETE', 'shop')).deployment).toMatchObject({ status: 'succeeded', project: 'shop' });
    expect((await visit(renamed.url)).status).toBe(404);
    expect((await server.api('GET', '/v1/projects/shop')).status).toBe(404);
    expect((await server.api('GET', '/v1/projects')).body.projects).toEqual([]);
    expect(await server.deploy('shop', site('two'), { slug: 'store' })).toMatchObject({
      number: 1,
      status: 'succeeded',
    });
  });

  test('retention keeps what is live and the newest releases, and lets go of the rest', async () => {
    const server = await testServer({ dialect, SHIPONCE_KEEP_RELEASES: '3', SHIPONCE_KEEP_DEPLOYMENTS: '8' });
    const deployments = [];
    for (let version = 0; version < 12; version++) deployments.push(await server.deploy('shop', site(`v${version}`)));
    for (let failure = 0; failure < 4; failure++) await server.deploy('shop', { [`notes${failure}.txt`]: '' });

    const restorable = async () =>
      (await server.api('GET', '/v1/projects/shop/deployments')).body.deployments.map(
        (deployment) => deployment.restorable,
      );
    await expect.poll(restorable).toEqual([false, false, false, false, true, true, true, false]);
    expect(
      (await server.api('POST', '/v1/projects/shop/rollback', { deploymentId: deployments[8].id })).body.code,
    ).toBe('release_unavailable');
    await act(server, 'POST', 'shop/rollback', { deploymentId: deployments[9].id });
    expect((await visit(deployments[0].url)).text).toBe('v9');
  });
});

test('deleting a volume needs its own confirmation, and then leaves nothing', async () => {
  const server = await testServer();
  const dataDir = server.env.SHIPONCE_DATA_DIR;
  const { url } = await server.deploy('shop', nodeApp(1, { volume: 'data' }));
  await visit(url, '/note', { method: 'POST', body: 'precious' });
  expect((await server.api('DELETE', '/v1/projects/shop')).body.code).toBe('volume_not_confirmed');
  expect((await visit(url, '/notes')).text).toBe('precious\n');

  await act(server, 'DELETE', 'shop?deleteVolume=true');
  expect(await appProcesses(dataDir)).toEqual([]);
  const notes = () =>
    Promise.resolve().then(() => readdirSync(dataDir, { recursive: true }).filter((path) => path.endsWith('notes')));
  await expect.poll(notes).toEqual([]);
});

test("a preview has its own URL, none of the live app's env or volume, and ends by itself", async () => {
  const server = await testServer();
  await server.api('PATCH', '/v1/projects/shop/env', { SECRET: 'for-the-live-app' });
  const live = await server.deploy('shop', nodeApp('live', { volume: 'data' }));
  await visit(live.url, '/note', { method: 'POST', body: 'real' });

  const source = { files: nodeApp('draft', { volume: 'data' }) };
  const preview = (await act(server, 'POST', 'shop/previews', { source })).deployment;
  expect(preview.slug).toMatch(/^shop-preview-[0-9a-f]{12}$/);
  expect((await served(preview.url)).env).not.toHaveProperty('SECRET');
  await visit(preview.url, '/note', { method: 'POST', body: 'trial' });
  expect([(await visit(live.url, '/notes')).text, (await visit(preview.url, '/notes')).text]).toEqual([
    'real\n',
    'trial\n',
  ]);
  const names = async (path) => (await server.api('GET', path)).body.projects.map((project) => project.name);
  expect([await names('/v1/projects'), await names('/v1/projects/shop/previews')]).toEqual([
    ['shop'],
    ['shop~preview'],
  ]);

  await act(server, 'POST', 'shop/publish', { source: { digest: preview.source } });
  expect(await served(live.url)).toMatchObject({ version: 'draft', env: { SECRET: 'for-the-live-app' } });

  await server.api('POST', '/v1/projects/shop/previews', { source, expiresInSeconds: 0.2 });
  await expect.poll(() => names('/v1/projects/shop/previews')).toEqual([]);
  expect((await visit(preview.url)).status).toBe(404);
  expect(await appProcesses(server.env.SHIPONCE_DATA_DIR)).toHaveLength(1);
});
