import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createClient } from '../../src/clients/sdk/index.js';
import { cliUser } from '../support/cli.js';
import { folder } from '../support/folders.js';
import { hasPostgres } from '../support/postgres.js';
import { testServer } from '../support/server.js';
import { sharedServer } from '../support/shared-server.js';
import { ask, databaseApp, NOTES, sqlIn } from './app.js';
import { query } from './rig.js';

describe.skipIf(!hasPostgres)('an app that uses PostgreSQL', () => {
  const server = sharedServer();
  const client = () => createClient(server);
  const cli = () => cliUser({ SHIPONCE_URL: server.url, SHIPONCE_TOKEN: server.token });
  async function withNotes(project) {
    const { url, error } = await server.deploy(project, databaseApp(NOTES));
    expect(error).toBeNull();
    await sqlIn(url, `insert into notes (body) values ('one'), ('two')`);
    return url;
  }
  const bodies = async (url) => (await sqlIn(url, 'select body from notes order by id')).map(({ body }) => body);

  test('gets a database in its build, its commands and its instance, and no log shows the password', async () => {
    const files = databaseApp(`${NOTES}; insert into notes (body) values ('release')`, {
      build: 'node sql.js build.sql && echo $DATABASE_URL',
    });
    const { id, url } = await server.deploy('first', { ...files, 'build.sql': 'select 1' });
    expect(await bodies(url)).toEqual(['release']);
    expect(await sqlIn(url, 'select ssl from pg_stat_ssl where pid = pg_backend_pid()')).toEqual([{ ssl: true }]);
    const { output } = await client().runs.exec('first', { command: ['printenv', 'DATABASE_URL'] });
    for (const log of [output, await client().deployments.logs(id), await client().projects.logs('first')])
      expect(log).toMatch(/postgresql:\/\/app_\w+:\[masked\]@127\.0\.0\.1/);
    expect((await client().env.list('first')).names).toEqual([]);

    const { deployment: preview } = await client().preview('first', { source: { files: databaseApp(NOTES) } });
    expect(await bodies(preview.url)).toEqual([]);
  });

  test('a release command that fails or destroys data leaves the live database alone, until that is allowed', async () => {
    const url = await withNotes('guarded');
    const failed = await server.deploy('guarded', databaseApp('delete from notes; select nonsense'));
    expect(failed.error).toMatchObject({
      code: 'release_command_failed',
      message: expect.stringMatching(/untouched.*nonsense/s),
    });
    const dropping = folder(databaseApp('alter table notes drop body'));
    const refused = await cli()(['publish', dropping, '-p', 'guarded']);
    expect(refused.stderr).toMatch(
      /data_loss_refused.*drop the column notes\.body, which has a value in 2 rows.*--allow-data-loss/s,
    );
    expect(await bodies(url)).toEqual(['one', 'two']);

    const allowed = await cli().json(['publish', dropping, '-p', 'guarded', '--allow-data-loss']);
    expect(allowed.warnings).toMatchObject([{ code: 'data_loss_allowed' }]);
    expect(await sqlIn(url, 'select body from notes')).toContain('does not exist');
    expect(await sqlIn(url, `select datname from pg_database where starts_with(datname, user || '_')`)).toEqual([]);
  });

  test('a first migration that fails halfway leaves nothing in the way of the next', async () => {
    expect((await server.deploy('twice', databaseApp('create table t (); select nonsense'))).status).toBe('failed');
    expect((await server.deploy('twice', databaseApp('create table t ()'))).error).toBeNull();
  });

  test('the CLI runs SQL, dumps, and imports after a snapshot; the API pages through rows', async () => {
    const url = await withNotes('shell');
    const user = cli();
    const db = (args, options) => user(['db', ...args, '-p', 'shell'], options);
    expect((await db(['-c', 'select id, tag from notes order by id'])).stdout).toBe(
      'id  tag\n1   NULL\n2   NULL\n(2 rows)',
    );
    expect((await db(['shell'], { input: 'delete from notes;\nselect nonsense;' })).stderr).toContain('nonsense');
    await expect(client().database.query('shell', { sql: 'delete from notes', readOnly: true })).rejects.toThrow(
      'read-only',
    );
    await expect(client().database.query('shell', { sql: 'select pg_sleep(60)', timeoutSeconds: 0.2 })).rejects.toThrow(
      'stopped after',
    );
    await expect(client().database.query('shell', { sql: `select repeat('x', 20000000)` })).rejects.toThrow('16 MB');
    expect((await client().database.get('shell')).tables).toMatchObject([{ name: 'notes', rows: 2 }]);
    const first = await client().database.rows('shell', { table: 'notes', limit: 1 });
    const second = await client().database.rows('shell', { table: 'notes', limit: 1, cursor: first.nextCursor });
    expect([first.rows, second.rows, second.nextCursor]).toEqual([[['1', 'one', null]], [['2', 'two', null]], null]);

    const file = join(folder(), 'dump.sql');
    await db(['dump', file]);
    await sqlIn(url, `insert into notes (body) values ('three')`);
    expect((await db(['import', file])).stderr).toContain('--yes');
    expect((await db(['import', file, '--yes'])).stdout).toBe('Imported 1 table into "shell".');
    expect(await bodies(url)).toEqual(['one', 'two']);
    writeFileSync(file, readFileSync(file).subarray(0, 700));
    expect((await db(['import', file, '--yes'])).stderr).toContain('ends before it is complete');

    const [snapshot] = (await server.api('GET', '/v1/projects/shell/snapshots')).body.snapshots;
    await client().restore('shell', { snapshotId: snapshot.id });
    expect(await bodies(url)).toEqual(['one', 'two', 'three']);
  });

  test('deleting the project erases its database, once that is confirmed', async () => {
    const address = await ask(await withNotes('gone'), { env: 'DATABASE_URL' });
    await expect(client().delete('gone')).rejects.toThrow(/database/);
    expect(await query(address, 'select 1 as n')).toEqual([{ n: 1 }]);
    await client().delete('gone', { deleteVolume: true });
    await expect(query(address, 'select 1')).rejects.toThrow('password authentication failed');
  });

  test('the cluster outlives a killed server, is started again when it dies, and stops with the apps', async () => {
    const first = await testServer();
    const pidFile = join(first.env.SHIPONCE_DATA_DIR, 'postgres/data/postmaster.pid');
    const pid = () => Number.parseInt(readFileSync(pidFile, 'utf8'), 10);
    const { url } = await first.deploy('app', databaseApp(`${NOTES}; insert into notes (body) values ('kept')`));
    const before = pid();
    await first.stop('SIGKILL');
    const second = await testServer(first.env);
    expect([await bodies(url), pid()]).toEqual([['kept'], before]);
    process.kill(before, 'SIGQUIT');
    await expect.poll(async () => pid() !== before && bodies(url), { timeout: 30_000 }).toEqual(['kept']);
    await second.stop();
    expect(existsSync(pidFile)).toBe(false);
  });
});
