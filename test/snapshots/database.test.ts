import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openExistingDatabase } from '../../src/backup/existing.js';
import { subjectOf } from '../../src/backup/subject.js';
import { readConfig } from '../../src/config/config.js';
import { query } from '../postgres/rig.js';
import { cliUser } from '../support/cli.js';
import { counterApp } from '../support/counter-app.js';
import { folder } from '../support/folders.js';
import { hasPostgres } from '../support/postgres.js';
import { testServer } from '../support/server.js';
import { projectOn } from './rig.js';

/** Runs SQL in a project's database, which it is given if it has none. */
async function sqlOn({ env }, name, sql) {
  const config = readConfig(env);
  const database = await openExistingDatabase(config);
  const subject = await subjectOf(config, database);
  onTestFinished(() => subject.close().finally(() => database.close()));
  const { databases } = await subject.keeping();
  const { id } = await database.db.selectFrom('projects').select('id').where('name', '=', name).executeTakeFirst();
  await databases.ensure(id);
  return query((await databases.envOf(id)).DATABASE_URL, sql);
}

test.skipIf(!hasPostgres)('the database goes with the files into a restore, a preview and a backup', async () => {
  const server = await testServer();
  const app = projectOn(server, 'shop');
  const { 'shiponce.json': _, ...plain } = counterApp('v1');
  const files = { ...plain, 'server.cjs': `${plain['server.cjs']} fs.mkdirSync('data', { recursive: true });` };
  const notes = async (where, name) => (await sqlOn(where, name, 'select body from notes')).map(({ body }) => body);
  await server.deploy('shop', files);
  await sqlOn(server, 'shop', "create table notes (body text); insert into notes values ('kept')");
  await app.count();
  const snapshot = await app.take();
  expect(snapshot.hasDatabase).toBe(true);

  await sqlOn(server, 'shop', 'drop table notes');
  await app.count();
  expect(await app.change('restore', { snapshotId: snapshot.id })).toMatchObject({ error: null });
  expect([await notes(server, 'shop'), await app.text()]).toEqual([['kept'], 'v1  1']);

  await app.change('previews', { source: { files }, copyData: true });
  await sqlOn(server, 'shop~preview', "insert into notes values ('tried')");
  expect([await notes(server, 'shop~preview'), await notes(server, 'shop')]).toEqual([['kept', 'tried'], ['kept']]);

  const file = join(folder(), 'backup');
  expect(await cliUser(server.env).json(['backup', file])).toMatchObject({ databases: 2, gaps: [] });
  const env = { SHIPONCE_DATA_DIR: join(folder(), 'new'), SHIPONCE_RUNTIME: 'process' };
  expect(await cliUser(env)(['restore', file])).toMatchObject({ exitCode: 0, stderr: '' });
  const moved = await testServer(env);
  expect([await notes(moved, 'shop'), await projectOn(moved, 'shop').text()]).toEqual([['kept'], 'v1  1']);
});
