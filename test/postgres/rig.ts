import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { pino } from 'pino';
import { readConfig } from '../../src/config/config.js';
import { createAppDatabases } from '../../src/data/postgres/app-databases.js';
import { newId } from '../../src/database/ids.js';
import { chooseRuntime } from '../../src/runtimes/choose.js';
import { openInstallation } from '../../src/server/installation.js';

/** Runs SQL as whoever the URL names, and gives the rows of its last statement. */
export async function query(url, sql) {
  // Given nothing, the driver would try a server of the machine's own.
  const client = new pg.Client(new URL(url).href);
  await client.connect();
  return [await client.query(sql).finally(() => client.end())].flat().at(-1).rows;
}

/** Apps' databases on the process runtime, with no server around them. */
export async function databasesRig(settings = {}) {
  const dataDir = mkdtempSync(join(tmpdir(), 'shiponce-databases-'));
  const config = readConfig({ SHIPONCE_DATA_DIR: dataDir, SHIPONCE_RUNTIME: 'process', ...settings });
  const installation = await openInstallation(config);
  const deps = { ...installation, config, logger: pino({ level: 'silent' }) };
  const runtime = await chooseRuntime(deps);
  const databases = createAppDatabases({ ...deps, runtime });
  const { db } = installation.database;
  await db.insertInto('accounts').values({ id: 'a', name: 'a', created_at: 0 }).execute();

  return {
    dataDir,
    databases,
    /** As another process on the same data folder would have them. */
    another: () => createAppDatabases({ ...deps, runtime }),
    async project(sql = '') {
      const id = newId('p');
      await db.insertInto('projects').values({ id, account_id: 'a', name: id, created_at: 0 }).execute();
      await databases.ensure(id);
      const { DATABASE_URL: url } = await databases.envOf(id);
      if (sql) await query(url, sql);
      return { id, url, query: (text) => query(url, text) };
    },
    async remove() {
      await databases.close();
      await installation.database.close();
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}
