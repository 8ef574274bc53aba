import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { copyTables, snapshot } from '../../src/backup/tables.js';
import { openDatabase } from '../../src/database/open.js';
import { emptyDatabase, onEachDatabase, testDatabase } from '../support/databases.js';
import { folder } from '../support/folders.js';

async function open(location) {
  const database = await openDatabase(location);
  onTestFinished(() => database.close());
  return database;
}

onEachDatabase('a snapshot', (dialect) => {
  test('is of one moment while another connection writes, and copies back whole', async () => {
    const location = await emptyDatabase(dialect);
    const [database, writer] = [await open(location), await open(location)];
    const rows = Array.from({ length: 1201 }, (_, index) => ({ project_id: `é'${index}`, version: 2 ** 40 + index }));
    await database.db.insertInto('route_changes').values(rows).execute();

    // The first table and a late one change together.
    let writing = true;
    const writes = (async () => {
      while (writing) {
        await writer.transaction(async ({ db }) => {
          await sql`update accounts set last_build_at = last_build_at + 1`.execute(db);
          await sql`update certificate_clock set version = version + 1`.execute(db);
        });
        await new Promise(setImmediate);
      }
    })();
    const path = join(folder(), 'copy.db');
    await snapshot(database, path).finally(() => {
      writing = false;
    });
    await writes;

    const [copy, target] = [await open(path), await testDatabase(dialect)];
    await target.transaction((tx) => copyTables(copy, tx));
    const { db } = target;
    const [{ version }] = await db.selectFrom('certificate_clock').selectAll().execute();
    expect(await db.selectFrom('accounts').select('last_build_at').execute()).toEqual([{ last_build_at: version }]);
    expect(await db.selectFrom('route_changes').selectAll().orderBy('version').execute()).toEqual(rows);
  });
});
