import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hasPostgres } from '../support/postgres.js';
import { databasesRig, query } from './rig.js';

const NOTES = `create extension pgcrypto;
  create table notes (id serial primary key, body text);
  insert into notes (body) values (E'tab\\t; \\\\. é 🙂'), (null);
  create function twice(n int) returns int language plpgsql as $$ begin return n * 2; end $$;
  alter table notes enable row level security, force row level security;
  create policy by_app on notes using (current_user not like '%tool')`;
const bytes = (text) => Readable.from([Buffer.from(text)]);

describe.skipIf(!hasPostgres)('the cluster that Shiponce runs', () => {
  let rig;
  beforeAll(async () => {
    rig = await databasesRig();
    return rig.remove;
  });

  test('starts when first needed, and lets each app into its own database alone', async () => {
    expect(await rig.databases.dump('none')).toBeUndefined();
    expect(existsSync(join(rig.dataDir, 'postgres'))).toBe(false);
    const [a, b] = await Promise.all([rig.project(), rig.project()]);
    for (const other of [new URL(b.url).pathname, '/postgres', '/template1'])
      await expect(query(String(new URL(other, a.url)), 'select 1')).rejects.toThrow('permission denied');
    await expect(a.query('create database more')).rejects.toThrow('permission denied');
    expect(await a.query('select rolsuper, rolconnlimit from pg_roles where rolname = user')).toEqual([
      { rolsuper: false, rolconnlimit: 50 },
    ]);
  });

  test('copies every row, past row security, and the copy belongs to the other app', async () => {
    const [from, to] = [await rig.project(NOTES), await rig.project('create table old ()')];
    await rig.databases.load(to.id, await rig.databases.dump(from.id));
    expect(await to.query('alter table notes add x int; select id, body, twice(id) from notes')).toEqual([
      { id: 1, body: 'tab\t; \\. é 🙂', twice: 2 },
      { id: 2, body: null, twice: 4 },
    ]);
    expect(await to.query(`select to_regclass('old') as old`)).toEqual([{ old: null }]);
    expect(await rig.databases.sizeOf(to.id)).toBeGreaterThan(1_000_000);
  });

  test('a staged database changes nothing until it is swapped in, which an open connection does not hold up', async () => {
    const app = await rig.project('create table t as select 1 as n');
    const staged = await rig.databases.stage(app.id, bytes('create table t as select 2 as n'));
    const client = new pg.Client(app.url).on('error', () => {});
    await client.connect();
    expect((await client.query('select n from t')).rows).toEqual([{ n: 1 }]);
    await staged.commit();
    expect(await app.query('select n from t')).toEqual([{ n: 2 }]);
    expect(await rig.databases.staged(app.id, staged.id)).toBeUndefined();
  });

  test("loads another host's dumps in every one-file format, and refuses damaged ones whole", async () => {
    const [from, to] = [await rig.project(NOTES), await rig.project()];
    const dump = async (...options) => buffer(await rig.databases.sql(from.id, undefined, options));
    const plain = String(await dump('--clean', '--create'));
    const foreign = plain.replace(
      'SET lock_timeout',
      'SET unheard_of = 0; ALTER TABLE notes OWNER TO neondb_owner; $&',
    );
    const archive = await dump('--format=custom');
    for (const good of [archive, gzipSync(await dump('--format=tar')), `\uFEFF${foreign.replaceAll('\n', '\r\n')}`]) {
      await rig.databases.load(to.id, bytes(good));
      expect(await to.query('delete from notes returning body')).toEqual([{ body: 'tab\t; \\. é 🙂' }, { body: null }]);
    }
    await to.query(`insert into notes (body) values ('kept')`);
    for (const [bad, reason] of [
      [plain.slice(0, plain.indexOf('COPY ')), 'ends before it is complete'],
      [archive.subarray(0, 900), 'cannot be unpacked'],
      [gzipSync(plain).subarray(0, 300), 'cannot be unpacked'],
      [Buffer.from(plain, 'utf16le'), 'not a PostgreSQL dump'],
      ['-- nothing\n', 'no statement'],
      ['select 1;\n\\! echo hello\n', 'Line 2 of the dump is a psql command'],
      ['create table t (n int);\ncopy t from stdin;\nx\n\\.\n', /Line 2 .* invalid input/],
    ])
      await expect(rig.databases.load(to.id, bytes(bad))).rejects.toThrow(reason);
    expect(await to.query('select body from notes')).toEqual([{ body: 'kept' }]);
    expect(await to.query(`select datname from pg_database where starts_with(datname, user || '_')`)).toEqual([]);
  });

  test('can be made read-only, and leaves nothing of a project that is removed', async () => {
    const [app, other] = [await rig.project(), await rig.project()];
    await rig.databases.setReadOnly(app.id, true);
    await expect(app.query('create table t ()')).rejects.toThrow('read-only');
    await rig.databases.setReadOnly(app.id, false);
    await app.query('create table t ()');
    await rig.databases.stage(app.id, undefined);
    await rig.databases.remove(app.id);
    const name = `'${new URL(app.url).username}%'`;
    const left = `select from pg_database where datname like ${name} union select from pg_roles where rolname like ${name}`;
    expect(await other.query(left)).toEqual([]);
  });

  test('comes back after a crash, and stops with the last process that uses it', async () => {
    const app = await rig.project('create table t as select 1 as n');
    const pidFile = join(rig.dataDir, 'postgres/data/postmaster.pid');
    process.kill(Number.parseInt(readFileSync(pidFile, 'utf8'), 10), 'SIGKILL');
    const another = rig.another();
    await expect
      .poll(() => another.cluster().then(() => app.query('table t')), { timeout: 30_000 })
      .toEqual([{ n: 1 }]);
    await rig.databases.close();
    expect(await app.query('table t')).toEqual([{ n: 1 }]);
    await another.close();
    expect(existsSync(pidFile)).toBe(false);
  });
});

describe.skipIf(!process.env.SHIPONCE_TEST_POSTGRES_URL)("the operator's cluster", () => {
  const superuser = process.env.SHIPONCE_TEST_POSTGRES_URL;
  const url = Object.assign(new URL(superuser ?? 'postgres://none'), {
    username: `managed_${process.pid}`,
    password: 'p%40ss',
  });
  beforeAll(() => query(superuser, `create role ${url.username} login createdb createrole password 'p@ss'`));
  afterAll(() => query(superuser, `drop role ${url.username}`));

  test('needs no superuser, and a database that has gone is an error and not an empty one', async () => {
    const rig = await databasesRig({ SHIPONCE_APP_DATABASE_URL: String(url) });
    onTestFinished(rig.remove);
    const app = await rig.project('create table t as select 1 as n');
    const dump = await buffer(await rig.databases.dump(app.id));
    await rig.databases.load(app.id, bytes(dump));
    await query(superuser, `drop database ${new URL(app.url).username} with (force)`);
    await expect(rig.databases.ensure(app.id)).rejects.toThrow('not in the cluster');
    await rig.databases.load(app.id, bytes(dump));
    expect(await app.query('table t')).toEqual([{ n: 1 }]);
    await rig.databases.remove(app.id);
    expect(existsSync(join(rig.dataDir, 'postgres'))).toBe(false);
  });
});
