import { createHash } from 'node:crypto';
import { readdirSync, renameSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { readConfig } from '../../src/config/config.js';
import { openDatabase } from '../../src/database/open.js';
import { startBarrier } from '../scenarios/apps.js';
import { counterApp } from '../support/counter-app.js';
import { postgresUrl } from '../support/databases.js';
import { testServer } from '../support/server.js';
import { startSmtp } from '../support/smtp.js';
import { visit } from '../support/visit.js';
import { projectOn, storeIn } from './rig.js';

/** Keeps its count in two files, and answers with both. It waits at the barrier when it starts and when it stops. */
const twoFiles = {
  ...counterApp(''),
  'server.cjs': `
    const fs = require('node:fs');
    const wait = (stage) => fetch(process.env.BARRIER + '/' + stage);
    const read = (name) => (fs.existsSync('data/' + name) ? fs.readFileSync('data/' + name, 'utf8') : 'none');
    process.on('SIGTERM', () => wait('stop').finally(() => process.exit()));
    wait('start').then(() => require('node:http').createServer((request, response) => {
      if (request.method === 'POST') for (const name of ['a', 'b']) fs.appendFileSync('data/' + name, name);
      response.end(read('a') + ' ' + read('b'));
    }).listen(process.env.PORT, process.env.HOST));`,
};

test('a restore ends with whole data, at whichever step its server is killed', async () => {
  const barrier = await startBarrier();
  let server = await testServer();
  const app = () => projectOn(server, 'shop');
  await server.api('PATCH', `${app().path}/env`, barrier.env);
  await server.deploy('shop', twoFiles);
  await app().count();
  const { id: snapshotId } = await app().take();

  async function killedAt(stage) {
    const seen = barrier.arrivals(stage).length;
    barrier.hold(stage);
    const restore = await app().start('restore', { snapshotId });
    await expect.poll(() => barrier.arrivals(stage).length).toBe(seen + 1);
    await server.stop('SIGKILL');
    barrier.release(stage);
    return restore;
  }

  /** The copier reads the second file's content from a pipe, and so waits with the first file restored. */
  async function killedHalfway() {
    const store = readdirSync(storeIn(server)).find((name) => name.endsWith('-snapshots'));
    const object = join(storeIn(server), store, 'objects', createHash('sha256').update('b').digest('hex'));
    renameSync(object, `${object}.kept`);
    await execa('mkfifo', [object]);
    const restore = await app().start('restore', { snapshotId });
    const pipe = await open(object, 'w');
    await server.stop('SIGKILL');
    renameSync(`${object}.kept`, object);
    await pipe.close();
    return restore;
  }

  for (const kill of [() => killedAt('stop'), killedHalfway, () => killedAt('start')]) {
    expect(await app().count()).toBe('aa bb');
    const { id, number } = await kill();
    server = await testServer(server.env);
    expect((await server.finished(id)).status).toBe('succeeded');
    expect(await app().text()).toBe('a b');
    const kept = (await app().list()).snapshots.filter(({ before }) => before === number);
    expect(kept).toMatchObject([{ reason: 'restore', bytes: 4 }]);
  }

  await app().count();
  const { id } = await killedHalfway();
  server = await testServer({ ...server.env, SHIPONCE_ROLES: 'api,gateway' });
  expect((await server.api('POST', `/v1/deployments/${id}/cancel`)).body.deployment.status).toBe('cancelled');
  await server.stop();
  server = await testServer({ ...server.env, SHIPONCE_ROLES: 'api,orchestrator,gateway' });
  expect(await app().text()).toBe('aa bb');
});

test.each(postgresUrl ? ['sqlite', 'postgres'] : ['sqlite'])(
  'on %s, three orchestrators take a due daily snapshot once, and old ones go',
  async (dialect) => {
    const first = await testServer({
      dialect,
      SHIPONCE_DAILY_SNAPSHOT_SECONDS: '4',
      SHIPONCE_KEEP_DAILY_SNAPSHOTS: '1',
    });
    await first.deploy('shop', counterApp('v1'));
    const database = await openDatabase(
      first.env.SHIPONCE_DATABASE_URL ?? join(first.env.SHIPONCE_DATA_DIR, 'shiponce.db'),
    );
    onTestFinished(() => database.close());
    const app = projectOn(first, 'shop');
    await expect.poll(app.reasons).toEqual(['daily']);
    await first.stop();

    const { project_id, last_number } = await database.db
      .selectFrom('project_data')
      .selectAll()
      .executeTakeFirstOrThrow();
    await database.db
      .updateTable('project_data')
      .set({ daily_at: Date.now() - 3 * 86_400_000 })
      .execute();
    const { takeDaily } = await import(join(process.env.SHIPONCE_TEST_BUILD, 'data/snapshots/daily.js'));
    const { subjectOf } = await import(join(process.env.SHIPONCE_TEST_BUILD, 'backup/subject.js'));
    const config = readConfig({ ...first.env, SHIPONCE_DAILY_SNAPSHOT_SECONDS: '86400' });
    const keeping = await (await subjectOf(config, database)).keeping();
    const { signal } = new AbortController();
    await Promise.all(['a', 'b', 'c'].map((owner) => takeDaily({ ...keeping, owner }, project_id, signal)));
    expect(await database.db.selectFrom('snapshots').select('number').execute()).toEqual([{ number: last_number + 1 }]);
  },
);

test('an app over its disk limit is stopped with its data whole, its owner is told, and a restore revives it', async () => {
  const smtp = await startSmtp();
  onTestFinished(() => smtp.stop());
  const server = await testServer({
    ...smtp.env,
    SHIPONCE_ADMIN_APP_DISK_BYTES: '500000',
    SHIPONCE_DISK_CHECK_SECONDS: '0.1',
  });
  const app = projectOn(server, 'shop');
  const files = counterApp('v1');
  files['server.cjs'] = files['server.cjs'].replace("'+'", "'+'.repeat(300000)");
  const { url } = await server.deploy('shop', files);
  await app.count();
  const { id: snapshotId } = await app.take();
  await app.count();

  await expect.poll(async () => (await app.list()).disk).toMatchObject({ full: true, limitBytes: 500_000 });
  await expect.poll(async () => (await visit(url)).status).toBeGreaterThan(500);
  expect((await server.api('GET', `${app.path}/logs`)).body).toContain('Nothing was deleted');
  expect(await app.take()).toMatchObject({ bytes: 600_000 });
  await expect.poll(() => smtp.messages).toMatchObject([{ text: expect.stringContaining('Nothing was deleted') }]);

  await app.change('restore', { snapshotId });
  await expect.poll(async () => (await app.list()).disk.full).toBe(false);
  await expect.poll(app.text).toBe('v1  300000');
  expect(smtp.messages).toHaveLength(1);
});
