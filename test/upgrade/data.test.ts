import { join } from 'node:path';
import { expect, test } from 'vitest';
import { schemaOf } from '../../src/database/migrate.js';
import { openDatabase } from '../../src/database/open.js';
import { openPublisher } from '../../src/index.js';
import { page } from '../support/accounts.js';
import { cliUser } from '../support/cli.js';
import { emptyDatabase, onEachDatabase } from '../support/databases.js';
import { folder } from '../support/folders.js';
import { hasReleased, released } from '../support/released.js';
import { testServer } from '../support/server.js';
import { expectWhole, populate } from './installation.js';

async function schemaAt({ SHIPONCE_DATABASE_URL, SHIPONCE_DATA_DIR }) {
  const database = await openDatabase(SHIPONCE_DATABASE_URL ?? join(SHIPONCE_DATA_DIR, 'shiponce.db'), { schema: 0 });
  return schemaOf(database).finally(database.close);
}

onEachDatabase('what the released version stored', (dialect) => {
  test.skipIf(!hasReleased)(
    'opens whole, in place and from a backup by either version',
    { timeout: 300_000 },
    async () => {
      const { program } = await released();
      const old = await testServer({ dialect, program });
      const made = await populate(old);

      const backups = [join(folder(), 'by-old.tar.gz'), join(folder(), 'by-new.tar.gz')];
      const [oldCli, newCli] = [cliUser(old.env, program), cliUser(old.env)];
      expect(await oldCli(['backup', backups[0]])).toMatchObject({ exitCode: 0, stderr: '' });
      expect(await newCli(['backup', backups[1]])).toMatchObject({ exitCode: 0, stderr: '' });
      expect((await newCli.json(['doctor'])).checks.filter(({ status }) => status === 'fail')).toEqual([]);
      expect(await schemaAt(old.env)).toBe(6);
      expect((await old.deploy('later', page('later'))).status).toBe('succeeded');

      await old.stop('SIGKILL');
      const upgraded = await testServer(old.env);
      await expectWhole(upgraded, made);
      await upgraded.stop();

      for (const backup of backups) {
        const env = {
          SHIPONCE_DATA_DIR: join(folder(), 'restored'),
          SHIPONCE_RUNTIME: 'process',
          ...(dialect === 'postgres' && { SHIPONCE_DATABASE_URL: await emptyDatabase(dialect) }),
        };
        expect(await cliUser(env)(['restore', backup])).toMatchObject({ exitCode: 0, stderr: '' });
        const restored = await testServer(env);
        await expectWhole(restored, made);
        await restored.stop();
      }
    },
  );

  test.skipIf(!hasReleased)("keeps an embedder's releases, whatever their shape", async () => {
    const old = await import(/* @vite-ignore */ join((await released()).dist, 'index.js'));
    const releases = { one: { type: 'server', image: 'shop:1' }, two: 'shop:2' };
    const promoted = [];
    const options = {
      database: await emptyDatabase(dialect),
      secretKey: 'k'.repeat(32),
      orchestrator: {
        async deploy(claim) {
          await claim.promote(claim.release ?? releases[claim.source]);
          promoted.push([claim.kind, claim.release, claim.env]);
        },
      },
    };
    const before = await old.openPublisher(options);
    await before.setEnv('shop', { KEY: 'a secret' });
    const ids = [];
    for (const source of ['one', 'two'])
      ids.push((await before.wait((await before.publish({ project: 'shop', source })).deployment.id)).id);
    await before.close();

    const after = await openPublisher(options);
    for (const name of Object.keys(releases)) releases[name] = 'built again';
    for (const deploymentId of ids)
      await after.wait((await after.rollback({ project: 'shop', deploymentId })).deployment.id);
    await after.close();

    expect(promoted.slice(2)).toEqual(promoted.slice(0, 2).map(([, release, env]) => ['rollback', release, env]));
  });
});
