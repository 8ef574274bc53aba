// Locks every project's row in one transaction, queues nine more behind it, and then freezes.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import pg from 'pg';

const [url, leaseSeconds] = process.argv.slice(2);
const { openDatabase } = await import(pathToFileURL(join(process.env.SHIPONCE_TEST_BUILD, 'database/open.js')));
const database = await openDatabase(url, { leaseSeconds: Number(leaseSeconds) });
const observer = new pg.Client(url);
await observer.connect();

const LOCK = 'update "projects" set "fence" = "fence"';
const lock = ({ db }) =>
  db
    .updateTable('projects')
    .set((eb) => ({ fence: eb.ref('fence') }))
    .execute();

// All ten connections are open before the first lock, so that little of its time is used up before the freeze.
let begun = 0;
for (let count = 0; count < 10; count++) {
  void database.transaction(async (tx) => {
    begun++;
    while (begun < 10) await delay(1);
    await lock(tx);
    await new Promise(() => {});
  });
}
const locking = 'select from pg_stat_activity where application_name = $1 and query = $2';
const name = new URL(url).searchParams.get('application_name');
while ((await observer.query(locking, [name, LOCK])).rowCount < 10) await delay(5);
process.stdout.write('frozen\n', () => process.kill(process.pid, 'SIGSTOP'));
