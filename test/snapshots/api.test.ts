import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { httpAgent } from '../mcp/agents.js';
import { newAccount, page, signedIn } from '../support/accounts.js';
import { cliUser } from '../support/cli.js';
import { counterApp } from '../support/counter-app.js';
import { folder } from '../support/folders.js';
import { sharedServer } from '../support/shared-server.js';
import { projectOn, storeIn } from './rig.js';

const server = sharedServer({ SHIPONCE_KEEP_SNAPSHOTS: '2' });
const broken = { ...counterApp('broken'), 'server.cjs': 'process.exit(1)' };
const storage = async () => (await server.api('GET', '/v1/whoami')).body.usage.storageBytes;

test('a restore puts the data back, keeps the present, and can bring back the release', async () => {
  const app = projectOn(server, 'restored');
  const first = await server.deploy('restored', counterApp('v1'));
  expect(await app.reasons()).toEqual([]);
  await app.count();
  const second = await server.deploy('restored', counterApp('v2'));
  await app.count();
  const [taken] = (await app.list()).snapshots;
  expect(taken).toMatchObject({ reason: 'deployment', before: second.number, release: { deploymentId: first.id } });

  expect(await app.change('restore', { snapshotId: taken.id })).toMatchObject({ kind: 'restore', live: true });
  expect(await app.text()).toBe('v2  1');
  const [undo] = (await app.list()).snapshots;
  expect(undo.reason).toBe('restore');
  await app.change('restore', { snapshotId: undo.id });
  expect(await app.text()).toBe('v2  2');
  await app.change('restore', { snapshotId: taken.id, withRelease: true });
  expect(await app.text()).toBe('v1  1');
});

test('a rollback keeps the data and names the snapshot, which the CLI restores when asked', async () => {
  const app = projectOn(server, 'rolled');
  const first = await server.deploy('rolled', counterApp('v1'));
  await app.count();
  await server.deploy('rolled', counterApp('v2'));
  await app.count();
  const [taken] = (await app.list()).snapshots;
  const { warnings } = await app.change('rollback', { deploymentId: first.id });
  expect(warnings).toEqual([{ code: 'data_not_rolled_back', message: expect.stringContaining(taken.id) }]);
  expect(await app.text()).toBe('v1  2');

  const cli = cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });
  expect((await cli(['rollback', first.id, '--with-data'])).stderr).toContain('add --yes');
  expect(await app.text()).toBe('v1  2');
  expect((await cli(['rollback', first.id, '--with-data', '--yes'])).stdout).toContain('snapshots restore 3');
  expect(await app.text()).toBe('v1  1');
  expect((await cli(['snapshots', '-p', 'rolled'])).stdout).toMatch(/^3 .* before restore #4/m);
});

test('old automatic snapshots go, requested ones stay, and all are counted and erased with the project', async () => {
  const app = projectOn(server, 'kept');
  const before = readdirSync(storeIn(server));
  await server.deploy('kept', counterApp('v0'));
  await app.count();
  const bytes = await storage();
  const requested = await app.take();
  expect((await app.list()).storedBytes).toBeGreaterThan(0);
  expect(await storage()).toBe(bytes + (await app.list()).storedBytes);

  expect((await server.deploy('kept', { ...counterApp('v0'), 'package.json': '{' })).status).toBe('failed');
  await app.change('restart', {});
  expect(await app.reasons()).toEqual(['request']);
  for (const version of ['v1', 'v2', 'v3']) await server.deploy('kept', counterApp(version));
  expect(await app.reasons()).toEqual(['deployment', 'deployment', 'request']);

  const stranger = await newAccount(server, 'stranger');
  await stranger.deploy('kept', page('theirs'));
  const theirs = signedIn(server, stranger.token);
  expect((await theirs.api('POST', `${app.path}/restore`, { snapshotId: requested.id })).status).toBe(404);
  expect((await theirs.api('DELETE', `${app.path}/snapshots/${requested.id}`)).status).toBe(404);
  for (const { id } of (await app.list()).snapshots.slice(1))
    expect((await server.api('DELETE', `${app.path}/snapshots/${id}`)).status).toBe(204);
  await app.count();
  await app.change('restore', { snapshotId: (await app.list()).snapshots[0].id });
  expect(await app.text()).toBe('v3  1');

  const [withSnapshots, { storedBytes }] = [await storage(), await app.list()];
  await server.finished((await server.api('DELETE', `${app.path}?deleteVolume=true`)).body.deployment.id);
  expect(readdirSync(storeIn(server))).toEqual(before);
  expect(await storage()).toBeLessThanOrEqual(withSnapshots - storedBytes);
});

test('a restore whose app does not start leaves the data as it was', async () => {
  const app = projectOn(server, 'picky');
  const files = counterApp('v1');
  files['server.cjs'] += `if (fs.existsSync('data/count') && fs.statSync('data/count').size === 1) {
    fs.appendFileSync('data/count', 'spoilt'); process.exit(1); }`;
  await server.deploy('picky', files);
  await app.count();
  const { id } = await app.take();
  await app.count();
  expect((await app.change('restore', { snapshotId: id })).error.code).toBe('start_failed');
  expect(await app.text()).toBe('v1  2');
});

test('a preview gets the variables for previews, and a copy of the data only when asked', async () => {
  const [app, preview] = [projectOn(server, 'shop'), projectOn(server, 'shop~preview')];
  await server.api('PATCH', `${app.path}/env`, { GREETING: 'live' });
  await server.deploy('shop', counterApp('v1'));
  await app.count();
  await app.count();
  const cli = cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });
  await cli(['env', 'set', 'GREETING=staged', '--previews', '-p', 'shop']);
  const source = { files: counterApp('v2') };
  await app.change('previews', { source });
  expect(await preview.text()).toBe('v2 staged 0');

  expect(await cli(['preview', folder(source.files), '--copy-data', '-p', 'shop'])).toMatchObject({ exitCode: 0 });
  expect(await preview.count()).toBe('v2 staged 3');
  expect(await app.text()).toBe('v1 live 2');
  expect((await app.change('previews', { source: { files: broken }, copyData: true })).status).toBe('failed');
  expect(await preview.text()).toBe('v2 staged 3');

  await server.api('PATCH', `${app.path}~own/env`, { GREETING: 'own' });
  await app.change('previews', { source, label: 'own', copyData: true });
  expect(await projectOn(server, 'shop~own').text()).toBe('v2 own 2');
});

test('files that an app keeps with no setting are in its snapshots and its previews, from its first start on', async () => {
  const [app, preview] = [projectOn(server, 'plain'), projectOn(server, 'plain~preview')];
  const appOf = (version) => {
    const { 'shiponce.json': _, ...files } = counterApp(version);
    return { ...files, 'server.cjs': `${files['server.cjs']} fs.mkdirSync('data', { recursive: true });` };
  };
  await server.deploy('plain', appOf('v1'));
  await app.count();
  const { id: snapshotId } = await app.take();
  await app.count();
  await app.change('previews', { source: { files: appOf('v2') }, copyData: true });
  expect(await preview.count()).toBe('v2  3');
  await app.change('restore', { snapshotId });
  expect(await app.text()).toBe('v1  1');
  await app.change('restore', { snapshotId: (await app.list()).snapshots[0].id });
  expect(await app.text()).toBe('v1  2');
});

test('an agent takes, lists and restores snapshots, and hears that a failed preview left the live app alone', async () => {
  const app = projectOn(server, 'agent');
  const { call, finish } = await httpAgent(server);
  await server.deploy('agent', counterApp('v1'));
  const { snapshot } = await call('take_snapshot', { project: 'agent' });
  await app.count();
  expect((await call('list_snapshots', { project: 'agent' })).text).toContain(snapshot.id);
  expect(await finish(await call('restore_snapshot', { project: 'agent', snapshotId: snapshot.id }))).toMatchObject({
    live: true,
  });
  expect(await app.text()).toBe('v1  0');

  const { text } = await finish(await call('publish', { project: 'agent', files: broken, preview: 'try' }));
  expect(text).toContain('The live app of "agent" is not affected.');
  expect(text).not.toContain('Nothing is live');
});
