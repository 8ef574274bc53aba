import { expect, test } from 'vitest';
import { startBarrier } from '../scenarios/apps.js';
import {
  BETTER_SQLITE,
  declaresVolumes,
  HELD,
  keepsALateWrite,
  keepsWhatItWrites,
  scriptedApp,
  shopOn,
} from '../scenarios/kept-files.js';
import { onEachDatabase } from '../support/databases.js';
import { hasReleased, released } from '../support/released.js';
import { testServer } from '../support/server.js';

onEachDatabase('files that an app writes', (dialect) => {
  test('outlast a crash, a publish and a rollback, and shadow no new file', async () => {
    await keepsWhatItWrites(await testServer({ dialect }));
  });
});

test('`volume` takes over what is there, names files and folders, and stays when it is left out', async () => {
  await declaresVolumes(await testServer());
});

test('a first write that is answered after the switch outranks what the new version made as it started', async () => {
  await keepsALateWrite(await testServer());
});

test('a first write while the new version starts is there for its first visitor', async () => {
  const [barrier, server] = [await startBarrier(), await testServer()];
  const shop = shopOn(server);
  await server.api('PATCH', '/v1/projects/shop/env', barrier.env);
  await shop.publish(1);
  barrier.hold('start');
  const start = `fetch(process.env.BARRIER + '/start').then(() => read('app.db') ?? write('app.db', 'empty'))`;
  const publishing = shop.publish(2, { 'at-start.js': start });
  await expect.poll(() => barrier.arrivals('start')).toHaveLength(1);
  await shop.ask(`write('app.db', 'a row')`);
  barrier.release('start');
  await publishing;
  expect(await shop.read('version', 'app.db')).toEqual(['2', 'a row']);
});

test('rows in the log of an SQLite database outlast a sleep, a failed publish, an unpublish and a stop', async () => {
  const server = await testServer();
  const shop = shopOn(server);
  const open = `globalThis.db = require(${JSON.stringify(BETTER_SQLITE)})('app.sqlite');
    db.pragma('journal_mode = wal'); db.exec('create table if not exists t (n)')`;
  const files = { 'at-start.js': open };
  const add = () => shop.ask(`db.exec('insert into t values (1)'), db.prepare('select count(*) from t').pluck().get()`);
  await shop.publish(1, files);
  expect(await add()).toBe(1);

  await server.api('PATCH', '/v1/projects/shop', { sleepAfterSeconds: 1 });
  await expect
    .poll(async () => JSON.stringify((await server.api('GET', '/v1/projects/shop')).body))
    .toContain('asleep');
  await server.api('PATCH', '/v1/projects/shop', { sleepAfterSeconds: null });
  expect(await add()).toBe(2);

  expect((await server.deploy('shop', scriptedApp(2, { 'at-start.js': `${open}; throw 1` }))).status).toBe('failed');
  expect(await add()).toBe(3);
  await shop.change('unpublish');
  await shop.publish(3, files);
  expect(await add()).toBe(4);
  await server.stop();
  await testServer(server.env);
  expect(await add()).toBe(5);
});

test('a folder that a release puts code in is kept file by file, so that the code runs in its place', async () => {
  const shop = shopOn(await testServer());
  await shop.publish(1);
  await shop.ask(`write('db/rows.json', 'rows'); write('db/blobs/a', 'a')`);
  await shop.publish(2, { 'db/index.js': `module.exports = require('../package.json').scripts.start` });
  expect(await shop.ask(`[require('./db'), read('db/rows.json'), read('db/blobs/a')]`)).toEqual([
    'node server.js',
    'rows',
    'a',
  ]);
});

test("services of one folder share its files, and a release command's writes count", async () => {
  const shop = shopOn(await testServer());
  const services = {
    web: { release: 'echo release >> notes.txt' },
    mailer: { type: 'worker', start: 'echo worker >> notes.txt; sleep 600' },
  };
  await shop.publish(1, {}, { services });
  await shop.publish(2, {}, { services });
  expect(await shop.read('notes.txt')).toEqual(['release\nworker\n'.repeat(2)]);
});

test("deleting a project names its previews' files, and needs the confirmation for them", async () => {
  const server = await testServer();
  await server.deploy('shop', { 'index.html': 'no data' });
  const source = { files: scriptedApp(1, {}, { volume: 'uploads' }) };
  const preview = await server.api('POST', '/v1/projects/shop/previews', { source, label: 'try' });
  expect((await server.finished(preview.body.deployment.id)).error).toBeNull();
  expect((await server.api('DELETE', '/v1/projects/shop')).body).toMatchObject({
    code: 'volume_not_confirmed',
    detail: expect.stringContaining('the files of "shop~try" (uploads)'),
  });
  const { body } = await server.api('DELETE', '/v1/projects/shop?deleteVolume=true');
  expect((await server.finished(body.deployment.id)).status).toBe('succeeded');
});

test('deleting a project needs the confirmation for files that are in no volume yet', async () => {
  const server = await testServer();
  const shop = shopOn(server);
  await shop.publish(1);
  await shop.ask(`write('uploads/a', 'a')`);
  const { body } = await server.api('DELETE', '/v1/projects/shop');
  const refusal = body.deployment ? (await server.finished(body.deployment.id)).error : body;
  expect(refusal).toMatchObject({ code: 'volume_not_confirmed' });
  expect(await shop.read('uploads/a')).toEqual(['a']);
  expect(JSON.stringify((await server.api('GET', '/v1/projects/shop')).body)).toContain('"description":"uploads/"');
});

test('a snapshot has files that are in no volume yet, and a restore brings them back', async () => {
  const server = await testServer();
  const shop = shopOn(server);
  await shop.publish(1, { 'data.json': 'seed' });
  await shop.ask(`write('uploads/a', 'a'); write('uploads/gone', ''); write('data.json', 'one')`);
  expect((await server.api('POST', '/v1/projects/shop/snapshots', {})).status).toBeLessThan(300);
  const [{ id }] = (await server.api('GET', '/v1/projects/shop/snapshots')).body.snapshots;
  await shop.ask(
    `write('uploads/b', 'b'); fs.rmSync('uploads/gone'); write('data.json', 'two'); write('later.json', '')`,
  );
  await shop.publish(2, { 'data.json': 'seed' });
  const paths = ['uploads/a', 'uploads/b', 'uploads/gone', 'data.json', 'later.json'];
  expect(await shop.read(...paths)).toEqual(['a', 'b', null, 'two', '']);
  await shop.change('restore', { snapshotId: id });
  expect(await shop.read(...paths)).toEqual(['a', null, '', 'one', null]);
});

test.runIf(hasReleased)('what an app wrote under the released version outlasts the upgrade', async () => {
  const before = await testServer({ program: (await released()).program });
  const shop = shopOn(before);
  await shop.publish(1, { 'data.json': 'seed', 'about.txt': 'one' }, { volume: 'data' });
  await shop.ask(`write('uploads/a', 'a'); write('data.json', 'edited'); write('data/notes', 'notes')`);
  await before.stop('SIGKILL');
  const server = await testServer(before.env);
  shop.use(server);
  expect((await server.api('POST', '/v1/projects/shop/snapshots', {})).status).toBeLessThan(300);
  await shop.ask(`write('uploads/b', 'b')`);
  expect(await shop.log(await shop.publish(2, { 'data.json': 'seed', 'about.txt': 'two' }))).toContain(HELD);
  expect(await shop.read('uploads/a', 'uploads/b', 'data.json', 'data/notes', 'about.txt')).toEqual([
    'a',
    'b',
    'edited',
    'notes',
    'two',
  ]);
});
