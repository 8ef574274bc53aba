import { expect, test } from 'vitest';
import { waitForGateways } from '../../src/routing/acknowledgements.js';
import { markRouteChanged } from '../../src/routing/changes.js';
import { testDatabase } from '../support/databases.js';

async function withOverdueGateway() {
  const database = await testDatabase();
  await database.db
    .insertInto('gateways')
    .values({ id: 'edge', version: 0, draining: '[]', seen_at: database.fromNow(-60_000) })
    .execute();
  await database.transaction((tx) => markRouteChanged(tx, 'p1'));
  return database;
}

/** Whether the wait is over after one look at the gateways. */
function overAtOnce(database, waiting) {
  const once = { ...database, signals: { watch: () => [undefined] } };
  return waitForGateways(once, AbortSignal.abort(), waiting).then(
    () => true,
    () => false,
  );
}

test('a gateway that is overdue, as all are after the database was away, is still waited for', async () => {
  const database = await withOverdueGateway();
  expect(await overAtOnce(database)).toBe(false);
  await database.db.updateTable('gateways').set({ version: 1, draining: '["old"]', seen_at: database.now }).execute();
  expect(await overAtOnce(database)).toBe(true);
  expect(await overAtOnce(database, { instances: ['old'] })).toBe(false);
});

test('one that stays silent holds up one publish and no more, until it speaks again', async () => {
  const database = await withOverdueGateway();
  await waitForGateways(database, new AbortController().signal);
  expect(await overAtOnce(database)).toBe(true);
  expect(await overAtOnce(database, { isPatient: () => true })).toBe(false);
  await database.db.updateTable('gateways').set({ seen_at: database.now }).execute();
  expect(await overAtOnce(database)).toBe(false);
});
