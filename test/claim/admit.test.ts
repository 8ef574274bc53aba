import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { patchEnv } from '../../src/projects/env.js';
import { onEachDatabase } from '../support/databases.js';
import { rig, shop } from './rig.js';

const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));

function expectOneWinner(answers, sameInputs = true) {
  const won = answers.filter((answer) => answer.outcome === 'accepted');
  expect(won).toHaveLength(1);
  const told = { outcome: 'busy', deploymentId: won[0].deployment.id, sameInputs };
  expect(answers.filter((answer) => answer !== won[0])).toEqual(Array(answers.length - 1).fill(told));
}

onEachDatabase('asking for the claim', (dialect) => {
  test('of three simultaneous republishes one passes and two are told that one is running', async () => {
    const { press, goLive } = await rig(dialect);
    await goLive('v1');
    expectOneWinner(await times(3, () => press('v2')));
  });

  test('simultaneous first publishes hear "already publishing", never "slug taken"', async () => {
    const { press } = await rig(dialect);
    for (let round = 0; round < 60; round++)
      expectOneWinner(await times(5, () => press('v1', { project: `app ${round}` })));
  });

  test('a loser with other files is told so', async () => {
    const { press } = await rig(dialect);
    expectOneWinner(await times(4, (index) => press(`v${index}`, { idempotencyKey: `key ${index}` })), false);
  });

  test('inputs that are live start nothing, unless forced', async () => {
    const { press, goLive } = await rig(dialect);
    const live = await goLive('v1');
    expect(await press('v1')).toMatchObject({ outcome: 'alreadyLive', deployment: { id: live.id, live: true } });
    expect((await press('v1', { force: true })).outcome).toBe('accepted');
  });

  test('inputs that are live but unhealthy are deployed again', async () => {
    const { press, goLive } = await rig(dialect, { isHealthy: async () => false });
    await goLive('v1');
    expect((await press('v1')).outcome).toBe('accepted');
  });

  test('env and slug are inputs, and the order in which variables were set is not', async () => {
    const { publishing, press, goLive } = await rig(dialect);
    await patchEnv(publishing, shop, { B: '2', A: '1' });
    await goLive('v1');
    await patchEnv(publishing, shop, { B: null });
    await patchEnv(publishing, shop, { B: '2' });
    expect((await press('v1')).outcome).toBe('alreadyLive');
    await patchEnv(publishing, shop, { B: '3' });
    expect((await goLive('v1')).status).toBe('queued');
    expect((await press('v1', { slug: 'other' })).outcome).toBe('accepted');
  });

  test('env values are stored nowhere in the clear', async () => {
    const { publishing, database, goLive } = await rig(dialect);
    await patchEnv(publishing, shop, { KEY: 'hunter2-hunter2' });
    await goLive('v1');
    const { rows } = await sql`select env from projects union all select env from deployments`.execute(database.db);
    expect(rows).toHaveLength(2);
    for (const { env } of rows) expect(env + Buffer.from(env, 'base64')).not.toContain('hunter2');
  });

  test('newer files go next, and replace an older follow-up without failing it', async () => {
    const { press, take, complete, read } = await rig(dialect);
    const running = (await press('v1')).deployment;
    const claim = await take();
    const second = await press('v2', { ifBusy: 'queue' });
    expect(second).toMatchObject({ outcome: 'accepted', behind: running.id });
    expect(await press('v2', { ifBusy: 'queue' })).toEqual(second);
    const third = await press('v3', { ifBusy: 'queue' });
    expect(await read(second.deployment.id)).toMatchObject({
      status: 'superseded',
      supersededBy: third.deployment.id,
      error: null,
    });

    expect(await take()).toBeUndefined();
    await complete(claim);
    expect((await take()).source).toBe('v3');
  });

  test('going back to the running files drops the follow-up', async () => {
    const { press, read, row } = await rig(dialect);
    const running = (await press('v1')).deployment;
    const next = (await press('v2', { ifBusy: 'queue' })).deployment;
    expect(await press('v1', { ifBusy: 'queue' })).toEqual({
      outcome: 'busy',
      deploymentId: running.id,
      sameInputs: true,
    });
    expect(await read(next.id)).toMatchObject({ status: 'superseded', supersededBy: running.id });
    expect((await row()).next_id).toBeNull();
  });

  test('a follow-up that races the finish is never lost', async () => {
    const { press, take, complete, row } = await rig(dialect);
    await press('v0');
    for (let round = 1; round <= 40; round++) {
      const claim = await take();
      await claim.promote();
      const [, answer] = await Promise.all([complete(claim), press(`v${round}`, { ifBusy: 'queue' })]);
      expect(await row()).toMatchObject({ claim_id: answer.deployment.id, next_id: null });
    }
  });

  test.each(['accepted', 'busy', 'alreadyLive', 'queued'])(
    'a late retry of a publish that was %s never replaces newer files',
    async (first) => {
      const { press, take, complete, goLive, row } = await rig(dialect);
      if (first === 'busy') await press('old');
      if (first === 'queued') await press('older');
      if (first === 'alreadyLive') await goLive('old');
      const retried = { idempotencyKey: 'one click', ifBusy: 'queue' };
      const answer = await press('old', retried);
      expect(await press('old', retried)).toEqual(answer);
      for (let claim = await take(); claim; claim = await take()) await complete(claim);
      const newer = await goLive('new');

      expect(await press('old', retried)).toMatchObject({
        outcome: 'accepted',
        deployment: { id: answer.deploymentId ?? answer.deployment.id, status: 'succeeded', live: false },
      });
      expect(await row()).toMatchObject({ claim_id: null, live_id: newer.id });
    },
  );

  test('simultaneous tries with one key all get the one deployment', async () => {
    const { press } = await rig(dialect);
    const answers = await times(5, () => press('v1', { idempotencyKey: 'k' }));
    expect(answers).toEqual(Array(5).fill({ outcome: 'accepted', deployment: answers[0].deployment }));
  });

  test('a key is not used up by a refusal, and cannot be used for another body', async () => {
    const { press, take, complete } = await rig(dialect);
    await press('v1');
    expect(await press('v2', { idempotencyKey: 'k' })).toMatchObject({ outcome: 'busy', sameInputs: false });
    await complete(await take());
    expect((await press('v2', { idempotencyKey: 'k' })).outcome).toBe('accepted');
    await expect(press('v3', { idempotencyKey: 'k' })).rejects.toMatchObject({ code: 'idempotency_key_reused' });
  });

  test('simultaneous first publishes cannot pass the limit on projects', async () => {
    const { press } = await rig(dialect, { limitsOf: async () => ({ projects: 3 }) });
    const results = await times(8, (index) =>
      press('v1', { project: `p${index}` }).then(
        ({ outcome }) => outcome,
        ({ code }) => code,
      ),
    );
    expect(results.sort()).toEqual([...Array(3).fill('accepted'), ...Array(5).fill('limit_reached')]);
  });
});
