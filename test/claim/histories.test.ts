import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cancel } from '../../src/claim/cancel.js';
import { ClaimLost } from '../../src/claim/lease.js';
import { rollback } from '../../src/claim/rerelease.js';
import { isFinal } from '../../src/contract/statuses.js';
import { onEachDatabase } from '../support/databases.js';
import { rig } from './rig.js';

const pick = fc.nat(20);
const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      do: fc.constant('publish'),
      source: fc.constantFrom('a', 'b', 'c'),
      queue: fc.boolean(),
      keyed: fc.boolean(),
    }),
  },
  { weight: 8, arbitrary: fc.record({ do: fc.constantFrom('take', 'take', 'promote', 'promote', 'finish'), pick }) },
  {
    weight: 5,
    arbitrary: fc.record({ do: fc.constantFrom('retry', 'rollback', 'cancel', 'silence', 'fail', 'handBack'), pick }),
  },
);
/** The steps of one batch run at the same time. */
const history = fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 8, maxLength: 20 });

onEachDatabase('random histories', (dialect) => {
  test('keep the promises', async () => {
    const tools = await rig(dialect);
    const reached = new Set();
    let run = 0;
    await fc.assert(
      fc.asyncProperty(history, (batches) => play(tools, `p${run++}`, batches, reached)),
      { seed: 20270101, numRuns: 40, endOnFailure: true },
    );
    expect([...reached].sort()).toEqual([
      'alreadyLive',
      'busy',
      'cancelled',
      'failed',
      'fenced',
      'succeeded',
      'superseded',
    ]);
  });
});

async function play({ publishing, database, press, take, silence, complete }, project, batches, reached) {
  const claims = [];
  const keyed = [];
  const named = new Map();
  const failedByOwner = new Set();
  const finals = new Map();
  let before = { rows: [], liveNumber: 0 };

  // Most often the newest claim, and sometimes one that has long been replaced.
  const claimAt = (index) => claims.at(-1 - (index < 15 ? 0 : index % claims.length));
  const asOwner = async (index, write) => {
    const claim = claimAt(index);
    if (!claim) return;
    await write(claim).catch((error) => {
      if (!(error instanceof ClaimLost)) throw error;
      reached.add('fenced');
    });
  };

  async function ask(source, options) {
    const answer = await press(source, { project, ...options });
    const id = answer.deploymentId ?? answer.deployment.id;
    if (answer.outcome !== 'accepted') reached.add(answer.outcome);
    named.set(`${id} ${source}`, { id, source, same: answer.sameInputs ?? true });
    return answer.sameInputs === false ? undefined : id;
  }

  const steps = {
    async publish({ source, queue, keyed: withKey }) {
      const options = { ifBusy: queue ? 'queue' : 'reject', idempotencyKey: withKey ? crypto.randomUUID() : undefined };
      const id = await ask(source, options);
      if (id && withKey) keyed.push({ source, options, id });
    },
    async retry({ pick }) {
      const first = keyed[pick % keyed.length];
      if (first) expect(await ask(first.source, first.options)).toBe(first.id);
    },
    async rollback({ pick }) {
      const kept = before.rows.filter((row) => row.status === 'succeeded');
      if (kept.length > 0)
        await rollback(publishing, {
          accountId: 'admin',
          project,
          deploymentId: kept[pick % kept.length].id,
          ifBusy: 'queue',
        });
    },
    cancel: ({ pick }) =>
      before.rows.length > 0 && cancel(publishing, before.rows.at(-1 - ((pick % 3) % before.rows.length)).id),
    take: async () => {
      const claim = await take();
      if (claim) claims.push(claim);
    },
    silence: () => silence(),
    promote: ({ pick }) => asOwner(pick, (claim) => claim.promote()),
    finish: ({ pick }) => asOwner(pick, (claim) => claim.promote().then(() => claim.finish())),
    handBack: ({ pick }) => asOwner(pick, (claim) => claim.handBack()),
    fail: ({ pick }) =>
      asOwner(pick, async (claim) => {
        await claim.finish({ code: 'build_failed', message: 'No.' });
        failedByOwner.add(claim.deploymentId);
      }),
  };

  async function check() {
    const row = await database.db.selectFrom('projects').selectAll().where('name', '=', project).executeTakeFirst();
    if (!row) return;
    const rows = await database.db
      .selectFrom('deployments')
      .selectAll()
      .where('project_id', '=', row.id)
      .orderBy('number')
      .execute();
    const byId = new Map(rows.map((deployment) => [deployment.id, deployment]));

    // Once, and never lost: what is unfinished is exactly the holder and its follow-up, and only the holder has begun.
    expect(rows.filter(({ status }) => !isFinal(status)).map(({ id }) => id)).toEqual(
      [row.claim_id, row.next_id].filter(Boolean),
    );
    if (row.next_id) expect(byId.get(row.next_id).status).toBe('queued');
    expect(new Set(claims.map((claim) => claim.fence)).size).toBe(claims.length);

    // The truth.
    for (const { id, source, same } of named.values())
      if (byId.get(id).kind === 'publish') expect(byId.get(id).source === source).toBe(same);
    for (const { id, status, error, promoted_at } of rows.filter((deployment) => isFinal(deployment.status))) {
      expect(status).toBe(finals.get(id) ?? status);
      finals.set(id, status);
      reached.add(status);
      expect(promoted_at !== null).toBe(status === 'succeeded');
      if (status === 'failed') expect(failedByOwner.has(id) || error.includes('interrupted')).toBe(true);
    }

    // Never backwards.
    const liveNumber = byId.get(row.live_id)?.number ?? 0;
    expect(liveNumber).toBeGreaterThanOrEqual(before.liveNumber);
    expect(liveNumber).toBe(rows.findLast((deployment) => deployment.promoted_at !== null)?.number ?? 0);
    before = { rows, liveNumber };
  }

  for (const batch of batches) {
    await Promise.all(batch.map((one) => steps[one.do](one)));
    await check();
  }

  // Never stuck: once every owner is silent, workers bring all that was accepted to an end.
  await silence();
  for (let round = 0; round < 3; round++) await take().then((claim) => claim && complete(claim));
  await check();
  expect(before.rows.filter(({ status }) => !isFinal(status))).toEqual([]);
  for (const claim of claims) claim.close();
}
