import { expect, test } from 'vitest';
import { cancel } from '../../src/claim/cancel.js';
import { ClaimLost } from '../../src/claim/lease.js';
import { logText } from '../../src/claim/logs.js';
import { rerelease } from '../../src/claim/rerelease.js';
import { onEachDatabase } from '../support/databases.js';
import { rig, shop } from './rig.js';

const failure = { code: 'build_failed', message: 'The build failed.' };

onEachDatabase('owning the claim', (dialect) => {
  test('of simultaneous workers one picks it up', async () => {
    const { press, take } = await rig(dialect);
    await press('v1');
    expect((await Promise.all([take(), take(), take(), take()])).filter(Boolean)).toHaveLength(1);
  });

  test('silence short of the lease frees nothing', async () => {
    const { press, take, silence, read } = await rig(dialect);
    const { deployment } = await press('v1');
    await take();
    await silence(240_000);
    expect((await press('v2')).outcome).toBe('busy');
    expect((await press('v2', { idempotencyKey: 'k' })).outcome).toBe('busy');
    expect(await take()).toBeUndefined();
    expect((await read(deployment.id)).status).toBe('building');
  });

  test("a dead owner's build can be claimed, by one of several, and it and its follow-up end superseded", async () => {
    const { press, take, silence, read } = await rig(dialect);
    const dead = (await press('v1')).deployment;
    await take();
    const next = (await press('v2', { ifBusy: 'queue' })).deployment;
    await silence();
    const won = (await Promise.all([press('v3'), press('v3'), press('v3')])).filter(
      (answer) => answer.outcome === 'accepted',
    );
    expect(won).toHaveLength(1);
    for (const { id } of [dead, next])
      expect(await read(id)).toMatchObject({ status: 'superseded', supersededBy: won[0].deployment.id, error: null });
    expect((await take()).source).toBe('v3');
  });

  test("a rename does not put the live files over a dead owner's newer ones", async () => {
    const { publishing, press, goLive, take, silence } = await rig(dialect);
    await goLive('v1');
    const { id } = (await press('v2')).deployment;
    await take();
    await silence();
    expect(await rerelease(publishing, { ...shop, slug: 'moved' })).toEqual({
      outcome: 'busy',
      deploymentId: id,
      sameInputs: false,
    });
    expect((await take()).source).toBe('v2');
  });

  test("a new try does not carry the last try's error", async () => {
    const { press, take, complete, read } = await rig(dialect);
    const first = (await press('v1')).deployment;
    await (await take()).finish(failure);
    const second = (await press('v1')).deployment;
    expect(second).toMatchObject({ status: 'queued', error: null });
    await complete(await take());
    expect(await read(second.id)).toMatchObject({ status: 'succeeded', error: null });
    expect(await read(first.id)).toMatchObject({ status: 'failed', error: { ...failure, stage: 'building' } });
  });

  const writes = {
    promote: (claim) => claim.promote({ stale: true }),
    built: (claim) => claim.built({ stale: true }),
    finish: (claim) => claim.finish(),
    fail: (claim) => claim.finish(failure),
    handBack: (claim) => claim.handBack(),
  };
  test.each(Object.keys(writes))('a woken old owner changes nothing by %s, even under the same name', async (write) => {
    const { database, press, take, silence, read, row } = await rig(dialect);
    const { id } = (await press('v1')).deployment;
    const old = await take('worker');
    await silence();
    await take('worker');
    const before = [await row(), await read(id)];

    old.log('from the old owner\n');
    await expect(writes[write](old)).rejects.toBeInstanceOf(ClaimLost);
    expect(old.signal.aborted).toBe(true);
    expect([await row(), await read(id)]).toEqual(before);
    expect(await logText(database, id)).not.toContain('old owner');
  });

  test("a restart takes over its predecessor's claims at once, and no other's", async () => {
    const { press, take } = await rig(dialect);
    const mine = (await press('v1')).deployment;
    await take('main');
    await press('v1', { project: 'other' });
    await take('second');
    expect(await take('main')).toMatchObject({ deploymentId: mine.id, try: 2 });
    expect(await take('main', { working: [mine.id] })).toBeUndefined();
  });

  test('after three deaths it fails as interrupted, and the follow-up runs', async () => {
    const { press, take, silence, read } = await rig(dialect);
    const { id } = (await press('v1')).deployment;
    await press('v2', { ifBusy: 'queue' });
    for (const expected of [1, 2, 3]) {
      expect((await take()).try).toBe(expected);
      await silence();
    }
    await take();
    expect(await read(id)).toMatchObject({ status: 'failed', error: { code: 'interrupted' } });
    expect((await take()).source).toBe('v2');
  });

  test('handing back does not count as a try', async () => {
    const { press, take } = await rig(dialect);
    await press('v1');
    for (let stop = 0; stop < 5; stop++) await (await take()).handBack();
    expect((await take()).try).toBe(1);
  });

  test('promoted is final: no cancel, publish, failure or number of deaths undoes it', async () => {
    const { publishing, press, take, silence, read } = await rig(dialect);
    const { id } = (await press('v1')).deployment;
    let claim = await take();
    await claim.promote({ built: true });
    expect(await cancel(publishing, id)).toMatchObject({ status: 'releasing', live: true });
    for (let death = 0; death < 5; death++) {
      await silence();
      expect(await press('v2')).toEqual({ outcome: 'busy', deploymentId: id, sameInputs: false });
      claim = await take();
      expect(claim).toMatchObject({ promoted: true, release: { built: true } });
    }
    await claim.finish(failure);
    expect(await read(id)).toMatchObject({ status: 'succeeded', error: null, live: true });
  });

  test('cancelling the holder aborts its worker and starts the follow-up', async () => {
    const { publishing, press, take } = await rig(dialect);
    const { id } = (await press('v1')).deployment;
    const claim = await take();
    await press('v2', { ifBusy: 'queue' });
    expect((await cancel(publishing, id)).status).toBe('cancelled');
    await expect.poll(() => claim.signal.aborted).toBe(true);
    await expect(claim.promote()).rejects.toBeInstanceOf(ClaimLost);
    expect((await take()).source).toBe('v2');
  });

  test('cancelling the follow-up leaves the holder, and a final status never changes', async () => {
    const { publishing, press, take, complete, finals } = await rig(dialect);
    const running = (await press('v1')).deployment;
    const next = (await press('v2', { ifBusy: 'queue' })).deployment;
    expect((await cancel(publishing, next.id)).status).toBe('cancelled');
    await complete(await take());
    expect((await cancel(publishing, running.id)).status).toBe('succeeded');
    expect(await take()).toBeUndefined();
    expect(finals).toEqual([next.id, running.id]);
  });

  test('a cancel that races the promotion either stops it or finds it live', async () => {
    const { publishing, press, take, read } = await rig(dialect);
    for (let round = 0; round < 30; round++) {
      const { id } = (await press(`v${round}`)).deployment;
      const claim = await take();
      const promote = async () => {
        if (round % 2) await read(id);
        await claim.promote();
        await claim.finish();
      };
      const [promoted, cancelled] = await Promise.allSettled([promote(), cancel(publishing, id)]);
      const won = promoted.status === 'fulfilled';
      expect(cancelled.value.status === 'cancelled').toBe(!won);
      expect(await read(id)).toMatchObject({ status: won ? 'succeeded' : 'cancelled', live: won });
    }
  });

  test('build slots go round the accounts, and simultaneous workers keep to the limit of each', async () => {
    const { press, take, complete, addAccount } = await rig(dialect, { limitsOf: async () => ({ parallelBuilds: 2 }) });
    await addAccount('late');
    for (let index = 0; index < 6; index++) await press('v1', { project: `p${index}` });
    await press('v1', { accountId: 'late' });
    await complete(await take());
    expect((await take()).accountId).toBe('late');
    const taken = [];
    for (let round = 0; round < 3; round++) taken.push(...(await Promise.all([take(), take(), take(), take()])));
    expect(taken.filter(Boolean)).toHaveLength(2);
  });
});
