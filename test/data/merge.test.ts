import * as childProcess from 'node:child_process';
import * as crypto from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { expect, test } from 'vitest';
import { merge } from '../../src/runtimes/files/merge.js';
import { mergeJob } from '../../src/runtimes/files/merge-job.js';
import { folder, writeFiles } from '../support/folders.js';

/** Takes `written/data` into a volume. The job fails, as if killed, at its change number `dieAt`. */
async function take(root, options = {}, dieAt = Number.POSITIVE_INFINITY) {
  let changes = 0;
  const dying =
    (name) =>
    (...args) =>
      changes++ >= dieAt ? Promise.reject(new Error('killed')) : fs.promises[name](...args);
  const promises = { ...fs.promises, rename: dying('rename'), rm: dying('rm') };
  const kept = { path: '/app/data', volumeId: 'v', inside: 'data' };
  const step = {
    action: 'take',
    kept,
    published: `${root}/none`,
    written: `${root}/written/data`,
    deleted: [],
    ...options,
  };
  return merge({ fs: { ...fs, promises }, path, crypto, childProcess }, mergeJob(root, [step], {}));
}

function prepared(older, newer) {
  const root = folder();
  writeFiles(root, { ...older, ...newer });
  for (const file of Object.keys(older)) fs.utimesSync(path.join(root, file), 1, 1);
  return root;
}

const contentsOf = (top) =>
  Object.fromEntries(
    fs.readdirSync(top).map((name) => [name.replace(/-\d+/, ''), fs.readFileSync(`${top}/${name}`, 'utf8')]),
  );

test('a merge that is cut short at any change and repeated keeps the newer database with its own log', async () => {
  for (let dieAt = 0, finished = false; !finished; dieAt++) {
    const root = prepared(
      { 'v/data/a.db': 'old', 'v/data/a.db-journal': 'old journal', 'v/data/other': 'other' },
      { 'written/data/a.db': 'new', 'written/data/a.db-wal': 'new log' },
    );
    finished = await take(root, {}, dieAt).then(Boolean, () => false);
    await take(root);
    const contents = contentsOf(`${root}/v/data`);
    expect(contents, `at ${dieAt}`).toMatchObject({
      'a.db': 'new',
      'a.db-wal': 'new log',
      'a.db.set-aside': 'old',
      other: 'other',
    });
    expect(contents['a.db-journal']).toBeUndefined();
  }
});

test('what an instance made as it started never replaces a file with data', async () => {
  const root = prepared({ 'v/data/a.db': 'rows' }, { 'written/data/a.db': 'empty' });
  await take(root, { atStart: true });
  expect(contentsOf(`${root}/v/data`)['a.db']).toBe('rows');
});
