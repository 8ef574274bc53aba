// Asks for the lock of every project's row in some transactions at once, and then freezes.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [url, leaseSeconds, transactions] = process.argv.slice(2);
const { openDatabase } = await import(pathToFileURL(join(process.env.SHIPONCE_TEST_BUILD, 'database/open.js')));
const database = await openDatabase(url, { leaseSeconds: Number(leaseSeconds) });
const each = (work) => Array.from({ length: Number(transactions) }, work);

// The connections are opened first, so that little of the lock's time is used up before the freeze.
await Promise.all(each(() => database.db.selectFrom('projects').select('id').execute()));

const lockAndKeep = (onAsked) =>
  database.transaction(async ({ db }) => {
    setImmediate(onAsked);
    await db
      .updateTable('projects')
      .set((eb) => ({ claim_fence: eb.ref('claim_fence') }))
      .execute();
    await new Promise(() => {});
  });
await Promise.all(each(() => new Promise(lockAndKeep)));
process.kill(process.pid, 'SIGSTOP');
