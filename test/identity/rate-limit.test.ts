import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { RateLimit } from '../../src/identity/rate-limit.js';
import { insertAccount } from '../../src/identity/records.js';
import { onEachDatabase, testDatabase } from '../support/databases.js';

onEachDatabase('the request rate', (dialect) => {
  test('one allowance is shared by all processes, drawn in batches, and refusals cost no query', async () => {
    const database = await testDatabase(dialect);
    const { id } = await insertAccount(database, { name: 'ada' });
    let queries = 0;
    const db = database.db.withPlugin({
      transformQuery({ node }) {
        queries++;
        return node;
      },
      transformResult: async ({ result }) => result,
    });
    let clock = 1_000_000_000;
    const stopped = { db, now: sql.lit(clock), fromNow: (ms) => sql.lit(clock + ms) };
    const passed = async (processes, each) => {
      const spends = processes.flatMap((limit) => Array.from({ length: each }, () => limit.spend(id, 1000)));
      return (await Promise.all(spends)).filter((wait) => wait === 0).length;
    };
    const start = () => [1, 2, 3].map(() => new RateLimit(stopped));

    expect(await passed(start(), 2000)).toBe(1000);
    expect(queries).toBeLessThan(70);

    clock += 6000;
    expect(await passed(start(), 2000)).toBe(100);
    clock += 3_600_000;
    expect(await passed(start(), 2000)).toBe(1000);
  });

  test('it says how long to wait, and spares other accounts', async () => {
    const database = await testDatabase(dialect);
    const [ada, bob] = await Promise.all(['ada', 'bob'].map((name) => insertAccount(database, { name })));
    const limit = new RateLimit(database);
    expect(await limit.spend(ada.id, 1)).toBe(0);
    const wait = await limit.spend(ada.id, 1);
    expect(wait).toBeGreaterThan(30);
    expect(wait).toBeLessThanOrEqual(60);
    expect(await limit.spend(bob.id, 1)).toBe(0);
  });
});
