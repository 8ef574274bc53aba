import { onTestFinished } from 'vitest';
import { emptyDatabase } from './databases.js';
import { folder } from './folders.js';
import { spawnServer } from './server-process.js';

/**
 * A real server that lasts for one test. Pass another server's `env` to restart it or to share its data folder,
 * `dialect` to choose the database, and `program` to run another build.
 */
export async function testServer({ dialect = 'sqlite', program, ...settings } = {}) {
  const server = await spawnServer(
    {
      SHIPONCE_DATA_DIR: settings.SHIPONCE_DATA_DIR ?? folder(),
      ...(dialect === 'postgres' && { SHIPONCE_DATABASE_URL: await emptyDatabase(dialect) }),
      ...settings,
    },
    program,
  );
  onTestFinished(async ({ task }) => {
    await server.stop();
    if (task.result?.state === 'fail') console.error(server.output().slice(-4000));
  });
  return server;
}
