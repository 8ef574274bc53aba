import { expect, onTestFinished, test } from 'vitest';
import { publish } from '../../src/claim/publish.js';
import { startWorker } from '../../src/claim/worker.js';
import { readConfig } from '../../src/config/config.js';
import { createAccounts } from '../../src/identity/accounts.js';
import { insertAccount } from '../../src/identity/records.js';
import { Keyring } from '../../src/secrets/keyring.js';
import { onEachDatabase, testDatabase } from '../support/databases.js';

/** Real accounts and workers, with builds that last until the test ends them. */
async function setUp(dialect, queues) {
  const database = await testDatabase(dialect);
  const { limitsOf } = await createAccounts({ database, config: readConfig({}), adminToken: 'admin' });
  const publishing = {
    database,
    limitsOf,
    keyring: new Keyring('key'),
    heartbeatMs: 30_000,
    leaseMs: 300_000,
    slugHoldMs: 0,
    reservedSlugs: new Set(),
    urlOf: () => null,
  };
  const names = new Map();
  for (const { name, builds, limits } of queues) {
    const { id } = await insertAccount(database, { name, limits });
    names.set(id, name);
    for (let n = 0; n < builds; n++) {
      await publish(publishing, { accountId: id, project: `${name}-${n}`, source: 'files', trust: 'tenant' });
    }
  }

  const started = [];
  const deploy = (claim) =>
    new Promise((end) => {
      started.push({ name: names.get(claim.accountId), end });
      claim.signal.addEventListener('abort', end);
    });
  function work(owner, parallelBuilds) {
    const worker = startWorker(publishing, { orchestrator: { deploy }, owner, parallelBuilds, onError: console.error });
    onTestFinished(() => worker.stop());
  }
  return { started, work, order: () => started.map(({ name }) => name) };
}

onEachDatabase('build slots', (dialect) => {
  test("one account's long queue does not hold up those behind it", async () => {
    const { started, work, order } = await setUp(dialect, [
      { name: 'ada', builds: 4 },
      { name: 'bob', builds: 1 },
      { name: 'cy', builds: 1 },
    ]);
    work('only', 1);
    for (let n = 0; n < 6; n++) {
      await expect.poll(order).toHaveLength(n + 1);
      started[n].end();
    }
    expect(order().slice(0, 3).sort()).toEqual(['ada', 'bob', 'cy']);
  });

  test("an account's limit of parallel builds holds across workers that have slots to spare", async () => {
    const { started, work, order } = await setUp(dialect, [
      { name: 'ada', builds: 5 },
      { name: 'bob', builds: 6, limits: { parallelBuilds: null } },
    ]);
    const builds = (name) => order().filter((each) => each === name).length;
    for (const owner of ['one', 'two']) work(owner, 10);
    // Were ada not at her limit, she would have had every second slot by now.
    await expect.poll(() => [builds('ada'), builds('bob')]).toEqual([2, 6]);
    started.find(({ name }) => name === 'ada').end();
    await expect.poll(() => builds('ada')).toBe(3);
  });
});
