import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

// Each app stores the note that is posted to /api/notes in two ways, and gives both lists and its version for a GET.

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

const next = (version) => ({
  'package.json': packageOf(
    { build: 'next build', start: 'next start' },
    { next: '^15', react: '^19', 'react-dom': '^19' },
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

// The real apps install their packages from the registry.
test.each(Object.entries(IN_FULL ? { plain, express, next } : { plain }))(
  'the %s app keeps every acknowledged write through republishes and SIGKILLs in the hand-over',
  { timeout: IN_FULL ? 3_600_000 : 120_000 },
  async (_name, app) => {
    let server = await testServer();
    const { url, error } = await server.deploy('shop', app(0));
    expect(error).toBeNull();

    const acknowledged = [];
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

    try {
      for (let version = 1; version <= (IN_FULL ? 30 : 3); version++) {
        const before = acknowledged.length;
        await expect.poll(() => acknowledged.length).toBeGreaterThan(before);
        const { id } = (await server.publish('shop', app(version))).body.deployment;
        if (version % 2 === 1) {
          const log = async () => (await server.api('GET', `/v1/deployments/${id}/logs`)).body;
          await expect.poll(log, { interval: 10, timeout: 600_000 }).toContain('so visitors are held');
          // Each kill comes a little further into the hand-over.
          await delay((version - 1) * 8);
          await server.stop('SIGKILL');
          server = await testServer(server.env);
        }
        expect((await server.finished(id)).error).toBeNull();
        const expected = [...acknowledged];
        const stored = JSON.parse((await visit(url, '/api/notes')).text);
        expect(stored.version).toBe(version);
        for (const list of stored.lists.map((each) => new Set(each)))
          expect(expected.filter((note) => !list.has(note))).toEqual([]);
      }
    } finally {
      writing = false;
      await Promise.all(writers);
    }
  },
);
