import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { snapshotWithArtifacts } from '../../src/backup/artifacts.js';
import { openExistingDatabase } from '../../src/backup/existing.js';
import { subjectOf } from '../../src/backup/subject.js';
import { readConfig } from '../../src/config/config.js';
import { newAccount, page, signedIn } from '../support/accounts.js';
import { cliUser } from '../support/cli.js';
import { counterApp } from '../support/counter-app.js';
import { emptyDatabase, postgresUrl } from '../support/databases.js';
import { folder } from '../support/folders.js';
import { gatedSite } from '../support/gated-site.js';
import { hasS3, testBucket } from '../support/s3.js';
import { testServer } from '../support/server.js';
import { visit } from '../support/visit.js';

const textAt = async (server, slug, options) =>
  (await visit(`http://${slug}.localhost:${server.env.SHIPONCE_GATEWAY_PORT}`, '/', options)).text;

/** Backs a server up while one project is republished without a pause, and then stops it. */
async function backUpUnderPublishes(server) {
  const file = join(folder(), 'backup.tar.gz');
  let busy = true;
  await server.deploy('busy', page('busy 0'));
  const publishing = (async () => {
    for (let version = 1; busy; version++) await server.deploy('busy', page(`busy ${version}`));
  })();
  const result = await cliUser(server.env)(['backup', file]);
  busy = false;
  await publishing;
  expect(result).toMatchObject({ exitCode: 0, stderr: '' });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readdirSync(join(file, '..'))).toEqual(['backup.tar.gz']);
  await server.stop();
  return file;
}

async function restoreAndServe(file, settings) {
  const env = { SHIPONCE_DATA_DIR: join(folder(), 'new'), SHIPONCE_RUNTIME: 'process', ...settings };
  expect(await cliUser(env)(['restore', file])).toMatchObject({ exitCode: 0, stderr: '' });
  return testServer(env);
}

test.skipIf(!postgresUrl || !hasS3)(
  'a backup taken during publishes moves from SQLite and disk to PostgreSQL and S3, and back',
  { timeout: 300_000 },
  async () => {
    const first = await testServer({ SHIPONCE_KEEP_RELEASES: '2', SHIPONCE_DEPLOYED_SOURCE_GRACE_SECONDS: '0.01' });
    await first.api('PATCH', '/v1/projects/counter/env', { GREETING: 'héllo' });
    const older = await first.deploy('counter', counterApp('v1'));
    await first.deploy('counter', counterApp('v2'));
    await textAt(first, 'counter', { method: 'POST' });
    const tenant = await newAccount(first, 'tenant');
    await tenant.deploy('blog', page('a blog'));
    const gated = gatedSite('built after the restore');
    const inFlight = (await first.publish('slow', gated.files)).body.deployment.id;
    await expect
      .poll(async () => (await first.api('GET', `/v1/deployments/${inFlight}/logs`)).body)
      .toContain('at the gate');

    async function expectSameApps(server, counter) {
      await expect.poll(() => textAt(server, 'counter')).toBe(counter);
      expect(await textAt(server, 'blog')).toBe('a blog');
      expect(await textAt(server, 'busy')).toMatch(/^busy \d+$/);
      expect(await server.finished(inFlight)).toMatchObject({ status: 'succeeded' });
      expect(await textAt(server, 'slow')).toBe('built after the restore');
      const { body } = await signedIn(server, tenant.token).api('GET', '/v1/projects');
      expect(body.projects.map(({ name }) => name)).toEqual(['blog']);
      await expect.poll(async () => (await server.api('GET', '/v1/projects/busy')).body.project.running).toBe(null);
    }

    const file = await backUpUnderPublishes(first);
    gated.open();
    const second = await restoreAndServe(file, {
      SHIPONCE_DATABASE_URL: await emptyDatabase('postgres'),
      ...(await testBucket()),
    });
    await expectSameApps(second, 'v2 héllo 1');
    expect(readdirSync(second.env.SHIPONCE_DATA_DIR).filter((name) => /^(blobs|shiponce\.db)/.test(name))).toEqual([]);
    await textAt(second, 'counter', { method: 'POST' });

    const third = await restoreAndServe(await backUpUnderPublishes(second));
    await expectSameApps(third, 'v2 héllo 2');
    const rollback = await third.api('POST', '/v1/projects/counter/rollback', { deploymentId: older.id });
    await third.finished(rollback.body.deployment.id);
    expect(await textAt(third, 'counter')).toBe('v1 héllo 2');
  },
);

test('a release that retention removes during a backup gives way to the new one, and a lost one is named', async () => {
  const server = await testServer({ SHIPONCE_KEEP_RELEASES: '1' });
  await server.deploy('counter', counterApp('v1'));
  const config = readConfig(server.env);
  const releaseOf = (artifact) => join(config.dataDir, 'process/releases', artifact);
  const database = await openExistingDatabase(config);
  onTestFinished(() => database.close());
  const subject = await subjectOf(config, database);
  const runtime = await subject.runtime();

  const asked = [];
  async function exportArtifact(artifact) {
    if (asked.push(artifact) === 1) {
      await server.deploy('counter', counterApp('v2'));
      await expect.poll(() => existsSync(releaseOf(artifact))).toBe(false);
    }
    return runtime.artifacts.export(artifact);
  }
  const racing = {
    ...subject,
    runtime: async () => ({ ...runtime, artifacts: { ...runtime.artifacts, export: exportArtifact } }),
  };
  const add = (_name, content) => content.toArray();
  const { artifacts, gaps } = await snapshotWithArtifacts(racing, join(folder(), 'copy.db'), { add });
  expect(asked).toHaveLength(2);
  expect({ copied: Object.values(artifacts), gaps }).toEqual({ copied: [asked[1]], gaps: [] });

  rmSync(releaseOf(asked[1]), { recursive: true });
  const { exitCode, stderr } = await cliUser(server.env)(['backup', 'file']);
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/incomplete:\n {2}Deployment 2 of counter could not be copied/);
});
