import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cliUser } from '../support/cli.js';
import { onEachDatabase } from '../support/databases.js';
import { folder } from '../support/folders.js';
import { startReceiver } from '../support/receiver.js';
import { testServer } from '../support/server.js';
import { startSmtp } from '../support/smtp.js';
import { clientOf, liveShop, scheduledApp } from './rig.js';

const SHORT_LEASE = { SHIPONCE_LEASE_SECONDS: '4', SHIPONCE_HEARTBEAT_SECONDS: '1' };
const iso = (time) => new Date(time).toISOString();

onEachDatabase('a schedule', (dialect) => {
  test('fires once for each due time among orchestrators, and never overlaps, even across a republish', async () => {
    const shop = await liveShop(scheduledApp(1), { dialect, SHIPONCE_KEEP_RELEASES: '1' });
    const { server, client, barrier, comeDue, statuses, alive, database } = shop;
    await testServer({ ...server.env, SHIPONCE_INSTANCE: 'second', SHIPONCE_ROLES: 'orchestrator' });
    barrier.hold('job');
    await comeDue(1000);
    await expect.poll(alive).toEqual([true]);
    await comeDue(1000);
    await expect
      .poll(async () => Date.parse((await client.schedules.list('shop'))[0].nextAt))
      .toBeGreaterThan(Date.now());
    expect(await statuses()).toEqual(['running']);

    // Retention drops the second release, and would drop the first.
    await shop.publish(scheduledApp(2));
    await shop.publish(scheduledApp(3));
    const releasesOf = (table, column) =>
      database.db.selectFrom(table).select(column).where(column, 'is not', null).execute();
    await expect.poll(() => releasesOf('deployments', 'release_id')).toHaveLength(1);
    expect(await releasesOf('releases', 'id')).toHaveLength(2);
    await comeDue(2000);
    await expect.poll(statuses).toEqual(['running', 'queued']);
    await comeDue(3000);
    await expect.poll(statuses).toEqual(['running', 'queued', 'skipped']);
    expect(alive()).toEqual([true]);

    barrier.release('job');
    await expect.poll(statuses).toEqual(['succeeded', 'succeeded', 'skipped']);
    const runs = await shop.runs();
    expect(runs.map(({ dueAt }) => dueAt)).toEqual([1000, 2000, 3000].map(iso));
    expect(await client.runs.output(runs[0].id)).toBe('key [masked]\nreached job\nversion 1\n');
    expect(await client.runs.output(runs[1].id)).toContain('version 3');
  });

  test("ends a killed owner's command before the one run that makes up for the downtime", async () => {
    const { server, barrier, comeDue, alive, statuses, runs } = await liveShop(scheduledApp(1), {
      dialect,
      ...SHORT_LEASE,
    });
    barrier.hold('job');
    await comeDue(1000);
    await expect.poll(alive).toEqual([true]);
    await server.stop('SIGKILL');
    await comeDue(2000);
    await testServer(server.env);
    await expect.poll(() => alive().length, { timeout: 30_000 }).toBe(2);
    expect(alive()).toEqual([false, true]);
    barrier.release('job');
    await expect.poll(statuses).toEqual(['failed', 'succeeded']);
    expect((await runs())[0].reason).toMatch(/server died/);
  });
});

test('a changed schedule counts from the publish, and an unchanged one keeps its place', async () => {
  const { client, database, publish } = await liveShop();
  const nextAt = async () => (await client.schedules.list('shop'))[0].nextAt;
  await database.db
    .updateTable('schedules')
    .set({ next_at: 2 ** 42 })
    .execute();
  await publish(scheduledApp(2));
  expect(await nextAt()).toBe(iso(2 ** 42));
  await publish(scheduledApp(2, { timeZone: 'Asia/Tokyo' }));
  expect(await nextAt()).toMatch(/-02-28T15:00:00/);
  expect((await client.runs.list('shop')).runs).toEqual([]);
});

test('runs while the app sleeps, has a time limit, can be cancelled, and ends with its project', async () => {
  const { server, client, barrier, alive, ended, publish, database } = await liveShop(
    scheduledApp(1, { timeoutSeconds: 1 }),
  );
  await server.api('PATCH', '/v1/projects/shop', { sleepAfterSeconds: 1 });
  await expect.poll(async () => (await client.projects.get('shop')).state).toBe('asleep');
  barrier.hold('job');
  expect(await ended(await client.schedules.run('shop', 'digest'))).toMatchObject({
    status: 'failed',
    exitCode: null,
    startedBy: 'admin',
    reason: expect.stringContaining('after 1 s'),
  });
  expect((await client.projects.get('shop')).state).toBe('asleep');
  await expect(client.schedules.run('shop', 'web')).rejects.toThrow('It has: digest.');

  await publish(scheduledApp(1));
  async function begin() {
    const before = alive().length;
    const run = await client.schedules.run('shop', 'digest');
    await expect.poll(() => alive().length).toBe(before + 1);
    return run;
  }
  const run = await begin();
  await expect.poll(() => client.runs.output(run.id)).toContain('reached job');
  expect((await client.runs.cancel(run.id)).status).toBe('cancelled');

  const last = await begin();
  const { deployment } = await client.unpublish('shop');
  expect(deployment.status).toBe('succeeded');
  expect(await ended(last)).toMatchObject({ status: 'cancelled', reason: 'The app was taken offline.' });
  expect(await client.schedules.list('shop')).toEqual([]);

  await publish(scheduledApp(1));
  await begin();
  await server.finished((await server.api('DELETE', '/v1/projects/shop')).body.deployment.id);
  expect(await database.db.selectFrom('runs').select('id').where('finished_at', 'is', null).execute()).toEqual([]);
  await expect.poll(alive).not.toContain(true);
});

test('a preview runs its schedule only by hand', async () => {
  const { client, ended } = await liveShop();
  const { deployment } = await client.preview('shop', { source: { files: scheduledApp(2) } });
  expect(await client.schedules.list(deployment.project)).toMatchObject([{ service: 'digest', nextAt: null }]);
  expect((await ended(await client.schedules.run(deployment.project, 'digest'))).status).toBe('succeeded');
});

test("an account's runs wait at its limit, and stop while it is suspended", async () => {
  const shop = await liveShop();
  const { server, client, barrier, database, alive, comeDue } = shop;
  // The process runtime builds for the admin alone, so the projects are given to the account afterwards.
  await client.env.update('blog', barrier.env);
  await shop.publish(scheduledApp(1), 'blog');
  const { account, token } = (await server.api('POST', '/v1/accounts', { name: 'Ann', limits: { parallelRuns: 1 } }))
    .body;
  await database.db.updateTable('projects').set({ account_id: account.id }).execute();
  const all = async () =>
    (await database.db.selectFrom('runs').select('status').orderBy('status').execute()).map((run) => run.status);

  await expect(clientOf(server, token).runs.exec('shop', { command: ['true'] })).rejects.toMatchObject({
    code: 'isolation_unavailable',
  });
  barrier.hold('job');
  await comeDue(1000);
  await expect.poll(all).toEqual(['failed', 'queued', 'running']);
  await expect.poll(alive).toEqual([true]);
  await expect(clientOf(server, token).runs.exec('shop', { command: ['true'] })).rejects.toMatchObject({
    code: 'too_many_runs',
  });

  await server.api('PATCH', `/v1/accounts/${account.id}`, { suspended: true });
  await expect.poll(all).toEqual(['cancelled', 'cancelled', 'failed']);
  await comeDue(2000);
  await expect
    .poll(() => database.db.selectFrom('schedules').select('service').where('next_at', '=', 2000).execute())
    .toEqual([]);
  expect([(await all()).length, alive()]).toEqual([3, [false]]);
});

test('a deployment that needs the volume waits for a run, then stops it, and holds the next one back', async () => {
  const withVolume = (version) => scheduledApp(version, { volume: 'data', web: { volume: 'data' } });
  const { server, client, barrier, alive, ended, statuses } = await liveShop(withVolume(1), {
    SHIPONCE_DRAIN_SECONDS: '1',
  });
  barrier.hold('job');
  const first = await client.schedules.run('shop', 'digest');
  await expect.poll(alive).toEqual([true]);
  const second = await client.schedules.run('shop', 'digest');

  barrier.hold('start');
  const deploying = server.deploy('shop', withVolume(2));
  await expect.poll(() => barrier.arrivals('start')).toHaveLength(2);
  expect([alive(), await statuses()]).toEqual([[false], ['failed', 'queued']]);
  expect((await ended(first)).reason).toMatch(/needed its data/);
  await expect(client.runs.exec('shop', { command: ['true'] })).rejects.toMatchObject({ code: 'data_in_use' });

  barrier.release('job');
  barrier.release('start');
  expect(await ended(second)).toMatchObject({ status: 'succeeded', deploymentId: (await deploying).id });
});

test('a failure is reported at once, and then about once a day', async () => {
  const [receiver, smtp] = [await startReceiver(), await startSmtp()];
  onTestFinished(smtp.stop);
  const { client, ended, database, server } = await liveShop(scheduledApp('bad'), {
    ...smtp.env,
    SHIPONCE_WEBHOOK_PRIVATE_RANGES: '127.0.0.1',
  });
  await server.api('POST', '/v1/webhooks', { url: receiver.url });
  const fail = async () => ended(await client.schedules.run('shop', 'digest'));
  const first = await fail();
  expect(first).toMatchObject({ status: 'failed', exitCode: 3 });
  await fail();
  await database.db
    .updateTable('schedules')
    .set({ notified_at: Date.now() - 86_400_000 })
    .execute();
  const dayLater = await fail();
  await expect
    .poll(() => receiver.requests.map(({ body }) => JSON.parse(body)))
    .toMatchObject(
      [first, dayLater].map((run) => ({ type: 'run.failed', data: { run, deployment: { project: 'shop' } } })),
    );
  await expect.poll(() => smtp.messages.map(({ text }) => /run (\w+),/.exec(text)[1])).toEqual([first.id, dayLater.id]);
  expect(smtp.messages[0].text).toMatch(/exit code 3.*key \[masked\]/s);
  expect((await server.api('GET', '/metrics')).body).toContain('shiponce_schedules{state="failing"} 1');
});

test('a release command is a run', async () => {
  const { server, client, runs } = await liveShop(scheduledApp(1, { web: { release: 'node job.js' } }));
  const failed = await server.deploy('shop', scheduledApp('bad', { web: { release: 'node job.js' } }));
  expect(failed.error.code).toBe('release_command_failed');
  const all = await runs();
  expect(all).toMatchObject([
    { kind: 'release', status: 'succeeded', command: 'node job.js' },
    { kind: 'release', status: 'failed', exitCode: 3, deploymentId: failed.id },
  ]);
  expect(await client.runs.output(all[1].id)).toContain('version bad');
});

test("old runs go, and a removed service's too", async () => {
  const { client, database, ended, runs, publish } = await liveShop();
  const { id: project_id } = await database.db.selectFrom('projects').select('id').executeTakeFirstOrThrow();
  const old = { project_id, kind: 'schedule', status: 'succeeded', created_at: 0, finished_at: 0 };
  const rows = Array.from({ length: 60 }, (_, number) => ({
    ...old,
    id: `x${number}`,
    number,
    service: number ? 'digest' : 'gone',
  }));
  await database.db.insertInto('runs').values(rows).execute();
  await ended(await client.schedules.run('shop', 'digest'));
  expect((await runs()).map(({ number }) => number)).toEqual(Array.from({ length: 50 }, (_, index) => 11 + index));
  const rest = async () => (await client.runs.list('shop', { cursor: '11' })).runs.map(({ service }) => service);
  expect(await rest()).toEqual(['gone']);
  await publish(scheduledApp(2));
  expect(await rest()).toEqual([]);
});

test('after a restore, the run that was under way has failed, and the one that waited runs', async () => {
  const { server, client, barrier, alive } = await liveShop(scheduledApp(1), SHORT_LEASE);
  barrier.hold('job');
  const first = await client.schedules.run('shop', 'digest');
  await expect.poll(() => client.runs.output(first.id)).toContain('reached job');
  const second = await client.schedules.run('shop', 'digest');
  const file = join(folder(), 'backup.tar.gz');
  expect((await cliUser(server.env)(['backup', file])).exitCode).toBe(0);
  for (const { id } of [second, first]) await client.runs.cancel(id);
  await server.stop();
  expect(alive()).toEqual([false]);
  barrier.release('job');

  const env = { ...server.env, SHIPONCE_DATA_DIR: join(folder(), 'new') };
  expect((await cliUser(env)(['restore', file])).exitCode).toBe(0);
  const { runs } = clientOf(await testServer(env));
  expect((await runs.get(second.id, { wait: 30 })).status).toBe('succeeded');
  expect([(await runs.get(first.id)).status, await runs.output(first.id)]).toEqual([
    'failed',
    'key [masked]\nreached job\n',
  ]);
});
