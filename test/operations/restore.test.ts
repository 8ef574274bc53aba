import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readArchive, writeArchive } from '../../src/backup/archive.js';
import { readConfig } from '../../src/config/config.js';
import { openDatabase } from '../../src/database/open.js';
import { openBlobStore } from '../../src/sources/blob-store.js';
import { cliUser } from '../support/cli.js';
import { counterApp } from '../support/counter-app.js';
import { emptyDatabase, postgresUrl } from '../support/databases.js';
import { folder } from '../support/folders.js';
import { hasS3, testBucket } from '../support/s3.js';
import { spawnServer } from '../support/server-process.js';

// The built ones, as they run the copier's program from beside themselves.
const { backUp } = await import(join(process.env.SHIPONCE_TEST_BUILD, 'backup/back-up.js'));
const { restore } = await import(join(process.env.SHIPONCE_TEST_BUILD, 'backup/restore.js'));

const { signal } = new AbortController();
const home = mkdtempSync(join(tmpdir(), 'shiponce-test-'));
const file = join(home, 'backup');
const configOf = (env) => readConfig({ SHIPONCE_DATA_DIR: folder(), SHIPONCE_RUNTIME: 'process', ...env });
const original = readConfig({ SHIPONCE_DATA_DIR: join(home, 'data'), SHIPONCE_RUNTIME: 'process' });

beforeAll(async () => {
  const server = await spawnServer({ SHIPONCE_DATA_DIR: original.dataDir });
  await server.deploy('counter', counterApp('v1'));
  await server.deploy('counter', counterApp('v2'));
  await server.stop();
  await backUp(original, file, { signal });
});
afterAll(() => rmSync(home, { recursive: true, force: true }));

async function expectRefusal(path, message, config = configOf()) {
  const before = readdirSync(config.dataDir);
  await expect(restore(config, path, { signal })).rejects.toThrow(message);
  expect(readdirSync(config.dataDir)).toEqual(before);
}

/** A copy of the backup with a right checksum, in which `change` may replace items. */
async function altered(change) {
  const path = join(folder(), 'altered');
  await writeArchive(path, signal, async (add) => {
    for await (const { name, content } of readArchive(file, signal))
      await add(name, (await change(name, content)) ?? content);
  });
  return path;
}

test.each([
  ['cut in half', (bytes) => bytes.subarray(0, bytes.length / 2)],
  ['without its last byte', (bytes) => bytes.subarray(0, -1)],
  ['with a changed byte', (bytes) => bytes.with(-200, bytes.at(-200) ^ 0xff)],
  ['that is empty', () => ''],
  ['of other text', () => gzipSync('some other file\n'.repeat(100))],
])('a file %s restores nothing', async (_, damage) => {
  const path = join(folder(), 'damaged');
  writeFileSync(path, damage(readFileSync(file)));
  await expectRefusal(path, 'is damaged, cut short or no backup');
});

test('a newer format asks for an upgrade', async () => {
  await expectRefusal(await altered((name) => (name === 'shiponce-backup.json' ? ['{"format":3}'] : null)), 'Upgrade');
});

test('a data folder in use, and another secret key, are refused', async () => {
  await expectRefusal(file, 'is not empty', original);
  await expectRefusal(file, "not this backup's key", configOf({ SHIPONCE_SECRET_KEY: 'k'.repeat(32) }));
});

test('apps that ran in containers are not moved to the process runtime unasked', async () => {
  const docker = async (content) => [String(Buffer.concat(await content.toArray())).replace('"process"', '"docker"')];
  const path = await altered((name, content) => (name === 'contents.json' ? docker(content) : null));
  const env = { SHIPONCE_DATA_DIR: folder(), DOCKER_HOST: `unix://${folder()}/none.sock` };
  expect((await cliUser(env)(['restore', path])).stderr).toContain('Set SHIPONCE_RUNTIME');
  expect((await restore(configOf(), path, { signal })).notes).toEqual([expect.stringContaining('built again')]);
});

test('the keys come back, beside what a home or a disk holds anyway', async () => {
  const config = configOf({ SHIPONCE_DATA_DIR: folder({ '.profile': '', backup: readFileSync(file) }) });
  mkdirSync(join(config.dataDir, 'lost+found'));
  const summary = await restore(config, join(config.dataDir, 'backup'), { signal });
  expect(summary).toMatchObject({ projects: 1, artifacts: 2, volumes: 1, gaps: [], notes: [] });
  const keyIn = ({ dataDir }) => readFileSync(join(dataDir, 'secret.key'), 'utf8');
  expect(keyIn(config)).toBe(keyIn(original));
  expect(readdirSync(config.dataDir)).not.toContain('folder-id');
});

test.skipIf(!postgresUrl || !hasS3)(
  'a late failure leaves bucket and database empty, and used ones are refused',
  async () => {
    const [bucket, database] = [await testBucket(), { SHIPONCE_DATABASE_URL: await emptyDatabase('postgres') }];
    const config = configOf({ ...bucket, ...database });
    const unstorable = await altered(async (name, content) => {
      if (name !== 'shiponce.db') return null;
      const path = join(folder(), 'db');
      await writeFile(path, content);
      const copy = await openDatabase(path);
      await copy.db.updateTable('projects').set({ created_at: 'no number' }).execute();
      await copy.close();
      return [readFileSync(path)];
    });
    await expectRefusal(unstorable, 'no number', config);
    for await (const blob of (await openBlobStore(configOf(bucket))).list()) expect.unreachable(blob.key);

    await restore(config, file, { signal });
    await expectRefusal(file, 'A server has used the database', configOf(database));
    await expectRefusal(file, "The bucket holds a server's files", configOf(bucket));
    expect(await restore(configOf(bucket), file, { signal, reuse: true })).toMatchObject({ projects: 1 });
  },
);

test('a backup overwrites nothing, needs an installation, and leaves nothing when it is interrupted', async () => {
  const target = folder();
  const path = join(target, 'backup');
  await expect(backUp(original, file, { signal })).rejects.toThrow('exists');
  await expect(backUp(configOf(), path, { signal })).rejects.toThrow('No server has used');
  await expect(backUp({ ...original, secretKey: 'k'.repeat(32) }, path, { signal })).rejects.toThrow('secret key');
  await expect(backUp(original, path, { signal: AbortSignal.abort(new Error('Stopped.')) })).rejects.toThrow(
    'Stopped.',
  );
  expect(readdirSync(target)).toEqual([]);
  expect(await backUp(original, path, { signal, liveOnly: true })).toMatchObject({ artifacts: 1, volumes: 1 });
});
