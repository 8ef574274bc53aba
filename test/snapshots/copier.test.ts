import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createCalls } from '../../src/runtimes/copier/program/calls.js';
import { SqliteLog } from '../../src/runtimes/copier/program/sqlite-log.js';
import { folder } from '../support/folders.js';

const NOBODY = { groups: [], pids: [] };

/** A volume and its store. `take` runs each of `meanwhile` after one more step of the copying. */
async function rig() {
  const [volume, store, calls] = [folder(), folder(), createCalls()];
  await calls.open(store);
  let last = null;
  async function take(id, ...meanwhile) {
    await calls.begin({ v: volume }, last);
    for (const [index, change] of meanwhile.entries()) {
      if (index > 0) await calls.catchUp();
      change();
    }
    await calls.complete(NOBODY, true);
    last = id;
    return calls.commit(id, null);
  }
  async function restored(id, into = folder()) {
    await calls.putBack(id, { v: into });
    return into;
  }
  return { volume, store, calls, take, restored };
}

/** All that is in a folder, by the bytes of its path. */
function contentsOf(root, path = '') {
  const place = Buffer.from(root + path, 'latin1');
  const stats = fs.lstatSync(place);
  if (stats.isSymbolicLink()) return { [path]: `-> ${fs.readlinkSync(place)}` };
  if (stats.isFile()) return { [path]: [stats.mode, createHash('md5').update(fs.readFileSync(place)).digest('hex')] };
  const children = fs.readdirSync(place, 'latin1').map((name) => contentsOf(root, `${path}/${name}`));
  return Object.assign({ [path]: stats.mode }, ...children);
}

const path = fc
  .array(fc.constantFrom('a', 'b', '\xff\n'), { minLength: 1, maxLength: 3 })
  .map((names) => names.join('/'));
const changes = fc.array(
  fc.record({
    kind: fc.constantFrom('write', 'write', 'overwrite', 'move', 'remove', 'link', 'chmod'),
    path,
    other: path,
    size: fc.constantFrom(0, 5, 300_000),
  }),
  { maxLength: 6 },
);

function apply(root, list) {
  const at = (path) => Buffer.from(join(root, path), 'latin1');
  for (const { kind, path, other, size } of list) {
    try {
      if (kind === 'write') fs.mkdirSync(at(dirname(path)), { recursive: true });
      if (kind === 'write') fs.writeFileSync(at(path), randomBytes(size));
      if (kind === 'overwrite') fs.writeFileSync(at(path), randomBytes(1), { flag: 'r+' });
      if (kind === 'move') fs.renameSync(at(path), at(other));
      if (kind === 'remove') fs.rmSync(at(path), { recursive: true });
      if (kind === 'link') fs.symlinkSync('a', at(path));
      if (kind === 'chmod') fs.chmodSync(at(path), 0o750);
    } catch {
      // Not every change is possible in every tree.
    }
  }
}

test('a snapshot is the volume at its last moment, whatever changed during the copy or after it', async () => {
  const rounds = fc.array(fc.tuple(changes, changes, changes), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(rounds, async (rounds) => {
      const { volume, calls, take, restored } = await rig();
      const moments = [];
      for (const [before, ...during] of rounds) {
        apply(volume, before);
        await take(`s${moments.length}`, ...during.map((list) => () => apply(volume, list)));
        moments.push(contentsOf(volume));
      }
      apply(volume, rounds[0][0]);
      for (const [index, moment] of moments.entries())
        expect(contentsOf(await restored(`s${index}`, volume))).toEqual(moment);
      await calls.keepOnly([`s${moments.length - 1}`]);
      expect(contentsOf(await restored(`s${moments.length - 1}`))).toEqual(moments.at(-1));
    }),
    { seed: 14, numRuns: 40 },
  );
});

test('snapshots share what is unchanged, within a large file too, and free it with the last of them', async () => {
  const { volume, store, calls, take } = await rig();
  fs.writeFileSync(join(volume, 'large'), randomBytes(4_000_000));
  fs.writeFileSync(join(volume, 'gone'), randomBytes(1_000_000));
  expect((await take('first')).addedBytes).toBeGreaterThan(5_000_000);
  fs.writeFileSync(join(volume, 'large'), 'changed', { flag: 'r+' });
  fs.rmSync(join(volume, 'gone'));
  expect((await take('second')).addedBytes).toBeLessThan(300_000);
  expect(await calls.keepOnly(['second'])).toBeLessThan(4_010_000);

  for (const name of fs.readdirSync(join(store, 'objects'))) fs.appendFileSync(join(store, 'objects', name), '!');
  await expect(calls.putBack('second', { v: volume })).rejects.toThrow('damaged');
});

test('more changes than the kernel reports are all in the snapshot', async () => {
  const { volume, take, restored } = await rig();
  const limit =
    process.platform === 'linux' ? Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8')) : 0;
  await take('flooded', () => {
    for (let count = 0; count < Math.min(limit, 100_000); count++) fs.appendFileSync(join(volume, `${count % 2}`), '+');
    fs.writeFileSync(join(volume, 'last'), 'unreported');
  });
  expect(contentsOf(await restored('flooded'))).toEqual(contentsOf(volume));
});

/** A database of 10 MB in WAL mode, whose log starts over only at a `checkpoint`. */
function databaseIn(volume) {
  const db = new Sqlite(join(volume, 'app.db'));
  db.exec(`pragma journal_mode = wal; pragma synchronous = off; pragma wal_autocheckpoint = 0;
    create table t (id integer primary key, body);
    with recursive n(i) as (select 1 union all select i + 1 from n where i < 2500) insert into t select i, randomblob(3900) from n;
    pragma wal_checkpoint(restart); delete from t where id = 1`);
  let next = 0;
  return {
    db,
    write: (rows) =>
      db.exec(`update t set body = randomblob(3900) where id % ${Math.ceil(2500 / rows)} = ${next++ % 7};
        insert into t (body) values (randomblob(300000))`),
    checkpoint: (mode = 'restart') => db.exec(`pragma wal_checkpoint(${mode})`),
  };
}

const digestOf = (db) =>
  createHash('md5')
    .update(Buffer.concat(db.prepare('select body from t').pluck().all()))
    .digest('hex');

test.each([
  ['a short round', ({ write, checkpoint }) => [write(50), checkpoint(), write(5)], false],
  ['a round that overwrites the last one', ({ write, checkpoint }) => [write(5), checkpoint(), write(300)], true],
  ['two rounds', ({ write, checkpoint }) => [write(9), checkpoint(), write(9), checkpoint(), write(9)], true],
  ['a truncated log', ({ write, checkpoint }) => [write(50), checkpoint('truncate'), write(5)], true],
  [
    'a vacuum',
    ({ db, checkpoint }) => [db.exec('delete from t where id > 2200; vacuum'), checkpoint('passive')],
    false,
  ],
])('an SQLite database is whole after %s of its log went by unseen', async (_, unseen, isLost) => {
  const { volume, take, restored } = await rig();
  const app = databaseIn(volume);
  let log: SqliteLog;
  await take(
    'busy',
    () => [app.write(200), app.checkpoint(), app.write(100)],
    () => {
      log = SqliteLog.follow(join(volume, 'app.db'));
      unseen(app);
      log.poll();
    },
  );
  log.close();
  expect(log.lost).toBe(isLost);
  const copy = new Sqlite(join(await restored('busy'), 'app.db'));
  expect([copy.pragma('integrity_check', { simple: true }), digestOf(copy)]).toEqual(['ok', digestOf(app.db)]);
  for (const db of [copy, app.db]) db.close();
});
