import { expect, test } from 'vitest';
import { Following } from '../../src/claim/follow.js';
import { logText } from '../../src/claim/logs.js';
import { rollback } from '../../src/claim/rerelease.js';
import { DatabaseAway } from '../../src/database/database.js';
import { ShiponceError } from '../../src/errors/error.js';
import { patchEnv } from '../../src/projects/env.js';
import { onEachDatabase } from '../support/databases.js';
import { gate, rig, shop, untilAborted } from './rig.js';

onEachDatabase('the worker', (dialect) => {
  test('a build that is silent for five leases keeps its claim', async () => {
    const leaseMs = 1000;
    const { publishing, press, work, row } = await rig(dialect, { heartbeatMs: 50, leaseMs });
    const build = gate();
    let deploys = 0;
    const deploy = async () => {
      deploys++;
      await build.opened;
    };
    work(deploy);
    work(deploy);
    const { deployment } = await press('v1');
    await expect
      .poll(async () => (await row()).heartbeat_at)
      .toBeGreaterThan(Date.parse(deployment.createdAt) + 5 * leaseMs);
    expect((await press('v2')).outcome).toBe('busy');
    build.open();
    expect((await new Following(publishing).wait(deployment.id)).status).toBe('succeeded');
    expect(deploys).toBe(1);
  });

  test('runs no more builds than it has slots, and a rollback waits for none', async () => {
    const { publishing, press, goLive, work, read } = await rig(dialect);
    const old = await goLive('v1');
    await goLive('v2');
    const builds = gate();
    const started = [];
    work(
      async (claim) => {
        started.push(claim.kind);
        if (claim.kind === 'publish') await builds.opened;
      },
      { parallelBuilds: 2 },
    );
    const waiting = [];
    for (const project of ['a', 'b', 'c', 'd']) waiting.push((await press('v1', { project })).deployment.id);
    await expect.poll(() => started).toHaveLength(2);

    const following = new Following(publishing);
    const { deployment } = await rollback(publishing, { ...shop, deploymentId: old.id });
    expect((await following.wait(deployment.id)).status).toBe('succeeded');
    expect(started).toEqual(['publish', 'publish', 'rollback']);
    expect((await Promise.all(waiting.map(read))).map(({ status }) => status).sort()).toEqual([
      'building',
      'building',
      'queued',
      'queued',
    ]);
    builds.open();
    for (const id of waiting) expect((await following.wait(id)).status).toBe('succeeded');
  });

  test('a clean stop hands the claim back, and the next worker completes it', async () => {
    const { publishing, press, work, row, read } = await rig(dialect);
    const { id } = (await press('v1')).deployment;
    const first = work(untilAborted);
    await expect.poll(async () => (await read(id)).status).toBe('building');
    await first.stop();
    expect(await row()).toMatchObject({ claim_id: id, owner: null });
    work(async (claim) => expect(claim.try).toBe(1));
    expect(await new Following(publishing).wait(id)).toMatchObject({ status: 'succeeded' });
    expect(first.errors).toEqual([]);
  });

  test('losing the database in mid-build, however often, fails nothing', async () => {
    const { publishing, press, work } = await rig(dialect);
    let outages = 5;
    work(async () => {
      if (outages-- > 0) throw new DatabaseAway(new Error('Connection terminated'));
    });
    expect((await new Following(publishing).wait((await press('v1')).deployment.id)).status).toBe('succeeded');
  });

  test('a secret printed across two writes is masked in the log and the error', async () => {
    const { publishing, database, press, work } = await rig(dialect);
    await patchEnv(publishing, shop, { TOKEN: 'sk-live-123456' });
    work(async (claim) => {
      claim.log('before\nusing sk-liv');
      await expect.poll(() => logText(database, claim.deploymentId)).toBe('before\n');
      claim.log('e-123456 now');
      throw new ShiponceError('build_failed', `Refused ${claim.env.TOKEN}`);
    });
    const { id } = (await press('v1')).deployment;
    expect((await new Following(publishing).wait(id)).error.message).toBe('Refused [masked]');
    expect(await logText(database, id)).toBe('before\nusing [masked] now\n');
  });

  test('a flood keeps its start and end, and says what is missing', async () => {
    const { publishing, database, press, work } = await rig(dialect);
    work(async (claim) => {
      claim.log('first line\n');
      for (let block = 0; block < 100; block++) {
        claim.log(`${'\x1b[31m\0 noise \ud800'.padEnd(99, '.')}\n`.repeat(1000));
        if (block % 30 === 0) await claim.built({});
      }
      claim.log('last line');
    });
    const { id } = (await press('v1')).deployment;
    expect((await new Following(publishing).wait(id)).status).toBe('succeeded');
    const log = await logText(database, id);
    expect(log.length).toBeLessThan(1_300_000);
    expect(log).toMatch(/^first line\n noise \ufffd\.+\n/);
    expect(log.match(/characters of output were left out/g)).toHaveLength(1);
    expect(log.endsWith('\nlast line\n')).toBe(true);
  });

  test('an unexpected error fails the deployment and is reported; after the promotion it is only reported', async () => {
    const { publishing, press, work } = await rig(dialect);
    const { errors } = work(async (claim) => {
      if (claim.source === 'late') await claim.promote();
      throw Object.assign(new Error('Broken'), { code: claim.source });
    });
    const end = async (source) => new Following(publishing).wait((await press(source)).deployment.id);
    expect((await end('early')).error).toMatchObject({ code: 'deploy_failed', message: 'Broken' });
    expect((await end('ENOSPC')).error.code).toBe('disk_full');
    expect(await end('late')).toMatchObject({ status: 'succeeded', live: true });
    expect(errors).toHaveLength(3);
  });
});
