import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { rig } from '../claim/rig.js';
import { onEachDatabase } from '../support/databases.js';

onEachDatabase('a migration that adds columns', (dialect) => {
  test('fails no query or transaction of a process that is running', async () => {
    const { database, goLive, row, read } = await rig(dialect);
    await goLive('v1', { idempotencyKey: 'one' });
    await goLive('v2', { idempotencyKey: 'two' });
    await row();
    for (const table of ['projects', 'deployments', 'idempotency_keys', 'slugs'])
      await sql`alter table ${sql.table(table)} add column newer text`.execute(database.db);

    const { id } = await goLive('v3', { idempotencyKey: 'three' });
    expect(await read(id)).toMatchObject({ status: 'succeeded', live: true });
    expect(await row()).toMatchObject({ live_id: id });
  });
});
