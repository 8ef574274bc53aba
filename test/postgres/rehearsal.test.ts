import { beforeAll, describe, expect, test } from 'vitest';
import { copyOf, describeLoss, lossesOf } from '../../src/data/postgres/rehearsal.js';
import { hasPostgres } from '../support/postgres.js';
import { databasesRig, query } from './rig.js';

const SCHEMA = `
  create table renamed (a int, "Odd "" name" text);  insert into renamed values (1, 'x');
  create table retyped (a int);                      insert into retyped values (1), (2);
  create table updated (a int);                      insert into updated values (1), (2);
  create table unused (a int);
  create table columns (filled int, empty int, twice int generated always as (filled * 2) stored);
  insert into columns (filled) values (1), (null);
  create table remade (a int);                       insert into remade values (1), (2), (3);
  create table thinned (a int);                      insert into thinned values (1), (2), (3);
  create table reseeded (a int);                     insert into reseeded values (1), (2);
  create table truncated (a int);                    insert into truncated values (1);
  create table knex_migrations (a int);              insert into knex_migrations values (1)`;
const HARMLESS = `
  alter table renamed rename "Odd "" name" to b; alter table renamed rename to moved;
  alter table retyped alter a type text;
  update updated set a = 0; insert into updated values (3);
  drop table unused;
  alter table columns drop empty, drop twice;
  delete from knex_migrations`;
const HARMFUL = `
  alter table columns drop filled cascade;
  drop table remade; create table remade (a int);
  delete from thinned where a = 1; insert into thinned values (4), (5);
  delete from reseeded; insert into reseeded values (1), (2);
  truncate truncated; insert into truncated values (7)`;

describe.skipIf(!hasPostgres)('a rehearsal', () => {
  let rig;
  let app;
  beforeAll(async () => {
    rig = await databasesRig();
    app = await rig.project(SCHEMA);
    return rig.remove;
  });

  async function rehearsed(sql, mostMb = 100) {
    const { signal } = new AbortController();
    const copy = await copyOf(rig.databases, app.id, mostMb, signal);
    const { DATABASE_URL: url } = await rig.databases.envOf(app.id, copy);
    return (await lossesOf(rig.databases, app.id, copy, signal, () => query(url, sql))).map(describeLoss);
  }

  test('finds no loss in renames, new types, updates and what is empty', async () => {
    expect(await rehearsed(HARMLESS)).toEqual([]);
  });

  test('counts what is dropped or deleted, even where as much is put back', async () => {
    expect(await rehearsed(HARMFUL)).toEqual([
      'drop the column columns.filled, which has a value in 1 row',
      'drop the table remade, with 3 rows',
      'delete 2 rows of reseeded',
      'delete 1 row of thinned',
      'delete 1 row of truncated',
    ]);
  });

  test('of a large database copies only the list of migrations, and counts drops in the live one', async () => {
    const onlyBookkeeping = `do $$ begin assert exists (table knex_migrations) and not exists (table renamed); end $$;`;
    expect(await rehearsed(onlyBookkeeping + HARMFUL, 1)).toEqual([
      'drop the column columns.filled, which has a value in 1 row',
      'drop the table remade, with 3 rows',
    ]);
  });
});
