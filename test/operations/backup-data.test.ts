import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { backupName, openBackupBucket } from '../../src/backup/bucket.js';
import { installationIdOf } from '../../src/backup/existing.js';
import { readConfig } from '../../src/config/config.js';
import { openDatabase } from '../../src/database/open.js';
import { projectOn, storeIn } from '../snapshots/rig.js';
import { page } from '../support/accounts.js';
import { cliUser } from '../support/cli.js';
import { counterApp } from '../support/counter-app.js';
import { folder } from '../support/folders.js';
import { hasReleased, released } from '../support/released.js';
import { hasS3, testBucket } from '../support/s3.js';
import { testServer } from '../support/server.js';

const emptyMachine = (settings = {}) => ({
  SHIPONCE_DATA_DIR: join(folder(), 'new'),
  SHIPONCE_RUNTIME: 'process',
  ...settings,
});

async function newKey() {
  const file = join(folder(), 'key');
  return { file, publicKey: (await cliUser()(['backup-key', file])).stdout };
}

test('an encrypted backup holds snapshots, and gives one project back to a running server', async () => {
  const server = await testServer();
  const [app, other] = [projectOn(server, 'shop'), projectOn(server, 'other')];
  await server.api('PATCH', `${app.path}/env`, { GREETING: 'hello' });
  await Promise.all([server.deploy('shop', counterApp('v1')), server.deploy('other', page('before'))]);
  await app.count();
  const snapshot = await app.take();
  await app.count();
  const [key, file, shiponce] = [await newKey(), join(folder(), 'backup'), cliUser(server.env)];
  expect(await shiponce.json(['backup', file, '--encrypt-to', key.publicKey])).toMatchObject({
    snapshots: 1,
    gaps: [],
  });
  expect(readFileSync(file, 'latin1')).toMatch(/^age-encryption.org\/v1\n/);
  expect(await app.reasons()).toEqual(['request']);

  await app.count();
  await server.deploy('other', page('after'));
  expect((await shiponce(['restore', file, '--project', 'shop'])).stderr).toContain('is encrypted');
  const restore = (...args) => shiponce(['restore', file, '--key', key.file, '--project', 'shop', ...args]);
  expect(await restore()).toMatchObject({ exitCode: 0 });
  expect([await app.text(), await other.text()]).toEqual(['v1 hello 2', 'after']);
  expect(await app.reasons()).toEqual(['restore', 'backup', 'request']);
  expect(await restore('--as', 'copy')).toMatchObject({ exitCode: 0 });
  expect([await projectOn(server, 'copy').count(), await app.text()]).toEqual(['v1 hello 3', 'v1 hello 2']);
  expect(readdirSync(storeIn(server)).filter((name) => name.includes('import'))).toEqual([]);
  await server.stop();

  const env = emptyMachine();
  expect((await cliUser(env)(['restore', file, '--key', (await newKey()).file])).stderr).toContain('does not open');
  writeFileSync(`${file}.cut`, readFileSync(file).subarray(0, -20));
  expect((await cliUser(env)(['restore', `${file}.cut`, '--key', key.file])).stderr).toContain('damaged, cut short');
  expect(await cliUser(env)(['restore', file, '--key', key.file])).toMatchObject({ exitCode: 0, stderr: '' });
  const moved = projectOn(await testServer(env), 'shop');
  await expect.poll(moved.text).toBe('v1 hello 2');
  await moved.change('restore', { snapshotId: snapshot.id });
  expect(await moved.text()).toBe('v1 hello 1');
});

test.skipIf(!hasReleased)("a project comes back from the released version's backup, under another key", async () => {
  const { program } = await released();
  const old = await testServer({ program });
  await old.api('PATCH', '/v1/projects/shop/env', { GREETING: 'hello' });
  await old.deploy('shop', counterApp('v1'));
  await projectOn(old, 'shop').count();
  const file = join(folder(), 'backup');
  expect(await cliUser(old.env, program)(['backup', file])).toMatchObject({ exitCode: 0 });
  await old.stop();

  const server = await testServer();
  expect(await cliUser(server.env)(['restore', file, '--project', 'shop'])).toMatchObject({ exitCode: 0 });
  expect(await projectOn(server, 'shop').count()).toBe('v1 hello 2');
  expect(await cliUser(emptyMachine()).json(['restore', file])).toMatchObject({ projects: 1, volumes: 1, gaps: [] });
});

test.skipIf(!hasS3)('two orchestrators make a due backup once, old ones go, and the latest restores', async () => {
  const [bucket, key] = [await testBucket(), await newKey()];
  const settings = Object.fromEntries(
    Object.entries(bucket).map(([name, value]) => [name.replace('S3', 'BACKUP_S3'), value]),
  );
  await expect(testServer(settings)).rejects.toThrow('SHIPONCE_BACKUP_RECIPIENTS');

  const first = await testServer();
  await first.deploy('blog', page('a blog'));
  await first.stop();
  const backups = openBackupBucket(readConfig({ ...first.env, ...settings }), 4096);
  const env = { ...first.env, ...settings, SHIPONCE_BACKUP_RECIPIENTS: key.publicKey, SHIPONCE_KEEP_BACKUPS: '2' };
  const database = await openDatabase(join(env.SHIPONCE_DATA_DIR, 'shiponce.db'));
  const installationId = await installationIdOf(database).finally(() => database.close());
  const earlier = [2001, 2002].map((year) => backupName(installationId, new Date(year, 1)));
  const [{ signal }, bytes, parts] = [new AbortController(), randomBytes(10_000), join(folder(), 'parts')];
  writeFileSync(parts, bytes);
  for (const name of earlier) await backups.upload(name, parts, signal);
  await backups.download(earlier[0], `${parts}.back`, signal);
  expect(readFileSync(`${parts}.back`).equals(bytes)).toBe(true);

  const servers = await Promise.all(
    ['a', 'b'].map((SHIPONCE_INSTANCE) => testServer({ ...env, SHIPONCE_INSTANCE, SHIPONCE_ROLES: 'orchestrator' })),
  );
  const made = () => servers.flatMap((server) => server.output().match(/A scheduled backup (is in|failed).*/g) ?? []);
  await expect.poll(made).not.toEqual([]);
  await Promise.all(servers.map((server) => server.stop()));
  expect(made()).toEqual([expect.stringContaining('is in the bucket')]);
  expect(await backups.list()).toEqual([earlier[1], expect.any(String)]);

  const restored = await cliUser(emptyMachine(settings)).json([
    'restore',
    'latest',
    '--from-bucket',
    '--key',
    key.file,
  ]);
  expect(restored).toMatchObject({ projects: 1, gaps: [] });
});
