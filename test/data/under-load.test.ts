import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { projectOn } from '../snapshots/rig.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

// Each app stores the note that is posted to /api/notes in one or two ways, and gives the lists and its version for a GET.

const IN_FULL = Boolean(process.env.SHIPONCE_TEST_IN_FULL);
const packageOf = (scripts, dependencies) => JSON.stringify({ scripts, dependencies });

/** Rewrites one file by a rename, and adds a file to a folder. */
const STORE = `
const fs = require('node:fs');
const list = () => JSON.parse(fs.readFileSync('notes.json', 'utf8'));
exports.add = (note) => {
  fs.writeFileSync('notes.next', JSON.stringify([...list(), note]));
  fs.renameSync('notes.next', 'notes.json');
  fs.mkdirSync('uploads', { recursive: true });
  fs.writeFileSync('uploads/' + note, note);
};
exports.lists = () => [list(), fs.readdirSync('uploads')];`;

const plain = (version) => ({
  'package.json': packageOf({ start: 'node server.js' }),
  'notes.json': '[]',
  'store.js': STORE,
  'server.js': `
    const { add, lists } = require('./store.js');
    require('node:http').createServer((request, response) => {
      const note = request.url.split('note=')[1];
      if (note) add(note);
      response.end(request.url === '/api/notes' ? JSON.stringify({ version: ${version}, lists: lists() }) : '');
    }).listen(process.env.PORT);`,
});

const express = (version) => ({
  'package.json': packageOf({ start: 'node server.js' }, { express: '^5', multer: '^2', 'better-sqlite3': '*' }),
  'server.js': `
    const db = require('better-sqlite3')('app.sqlite');
    db.pragma('journal_mode = wal');
    db.exec('create table if not exists notes (note)');
    const multer = require('multer');
    const storage = multer.diskStorage({ destination: 'uploads', filename: (request, _, done) => done(null, request.query.note) });
    require('express')()
      .post('/api/notes', multer({ storage }).single('file'), (request, response) =>
        response.json(db.prepare('insert into notes values (?)').run(request.query.note)))
      .get('/api/notes', (_, response) => response.json({
        version: ${version},
        lists: [db.prepare('select note from notes').pluck().all(), require('node:fs').readdirSync('uploads')],
      }))
      .listen(process.env.PORT);`,
});

const drizzle = (version) => ({
  'package.json': packageOf(
    { start: 'node server.js' },
    { express: '^5', pg: '^8', 'drizzle-orm': '*', 'drizzle-kit': '*' },
  ),
  'drizzle.config.js': `module.exports = {
    dialect: 'postgresql', schema: './schema.js', dbCredentials: { url: process.env.DATABASE_URL } };`,
  // Each version adds a column, so the app works only if its migration ran.
  'schema.js': `
    const { pgTable, text } = require('drizzle-orm/pg-core');
    exports.notes = pgTable('notes', { note: text(), ${Array.from({ length: version }, (_, n) => `v${n}: text()`)} });`,
  'server.js': `
    const db = require('drizzle-orm/node-postgres').drizzle(process.env.DATABASE_URL);
    const { notes } = require('./schema.js');
    require('express')()
      .post('/api/notes', async (request, response) =>
        response.json(await db.insert(notes).values({ note: request.query.note }).returning()))
      .get('/api/notes', async (_, response) =>
        response.json({ version: ${version}, lists: [(await db.select().from(notes)).map(({ note }) => note)] }))
      .listen(process.env.PORT);`,
});

const next = (version) => ({
  'package.json': packageOf(
    { build: 'next build', start: 'next start' },
    { next: '^16', react: '^19', 'react-dom': '^19' },
  ),
  'notes.json': '[]',
  'lib/store.js': STORE,
  'pages/index.js': 'export default () => null',
  'pages/api/notes.js': `
    import { add, lists } from '../../lib/store.js';
    export default (request, response) => response.json(request.query.note ? add(request.query.note) ?? {} : { version: ${version}, lists: lists() });`,
});

const upload = (note) => ({
  method: 'POST',
  headers: { 'content-type': 'multipart/form-data; boundary=b' },
  body: `--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n${note}\r\n--b--\r\n`,
});

const REPUBLISHES = IN_FULL ? 30 : 3;

// The real apps install their packages from the registry.
test.each(Object.entries(IN_FULL ? { plain, express, drizzle, next } : { plain }))(
  'the %s app keeps every acknowledged write through republishes, restores and SIGKILLs in both',
  { timeout: IN_FULL ? 3_600_000 : 120_000 },
  async (name, app) => {
    let server = await testServer();
    const shop = () => projectOn(server, 'shop');
    const { url, error } = await server.deploy('shop', app(0));
    expect(error).toBeNull();

    let acknowledged = [];
    let writing = true;
    async function write(writer) {
      for (let n = 0; writing; n++) {
        const note = `${writer}-${n}`;
        const answer = await visit(url, `/api/notes?note=${note}`, upload(note)).catch(() => undefined);
        if (answer?.status === 200) acknowledged.push(note);
        await delay(20);
      }
    }
    const writers = ['a', 'b'].map(write);

    /** Waits for writes that were sent after this call, and gives them. Each writer may have one under way. */
    async function newWrites() {
      const from = acknowledged.length;
      const later = () =>
        ['a', 'b'].flatMap((writer) =>
          acknowledged
            .slice(from)
            .filter((note) => note.startsWith(writer))
            .slice(1),
        );
      await expect.poll(() => later().length).toBeGreaterThan(0);
      return later();
    }

    /** Those of the notes that any of the app's lists lacks. */
    async function missing(notes, version) {
      const expected = [...notes];
      const stored = JSON.parse((await visit(url, '/api/notes')).text);
      expect(stored.version).toBe(version);
      const lists = stored.lists.map((each) => new Set(each));
      return expected.filter((note) => lists.some((list) => !list.has(note)));
    }

    async function killAfter(id, line, ms) {
      const log = async () => (await server.api('GET', `/v1/deployments/${id}/logs`)).body;
      await expect.poll(log, { interval: IN_FULL ? 50 : 10, timeout: 600_000 }).toMatch(line);
      await delay(ms);
      await server.stop('SIGKILL');
      server = await testServer(server.env);
    }

    async function republish(version) {
      await newWrites();
      const { id } = (await server.publish('shop', app(version))).body.deployment;
      // Each kill comes a little further into the hand-over. An app with no files overlaps its next version.
      if (version % 2 === 1)
        await killAfter(id, name === 'drizzle' ? 'Starting the app' : 'so visitors are held', (version - 1) * 8);
      expect((await server.finished(id)).error).toBeNull();
      expect(await missing(acknowledged, version)).toEqual([]);
    }

    async function restoreAndUndo(version) {
      const before = [...acknowledged];
      const snapshot = await shop().take();
      const between = await newWrites();
      const { id, number } = await shop().start('restore', { snapshotId: snapshot.id });
      await killAfter(id, 'held while the data is replaced', (version - 2) * 15);
      expect((await server.finished(id)).error).toBeNull();
      expect(await missing([...before, ...(await newWrites())], version)).toEqual([]);
      const undone = await missing(acknowledged, version);
      expect(undone).toEqual(expect.arrayContaining(between));

      const present = (await shop().list()).snapshots.find((each) => each.before === number);
      expect((await shop().change('restore', { snapshotId: present.id })).error).toBeNull();
      expect(await missing([...before, ...undone], version)).toEqual([]);
      // What was written between the two restores is rightly gone.
      await newWrites();
      acknowledged = [...before, ...undone];
    }

    try {
      for (let version = 1; version <= REPUBLISHES; version++) {
        await republish(version);
        if (version % 10 === 2) await restoreAndUndo(version);
        if (IN_FULL) console.info(`${name}: ${version} republishes, ${acknowledged.length} writes kept`);
      }
    } finally {
      writing = false;
      await Promise.all(writers);
    }
  },
);
