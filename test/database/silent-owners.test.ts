import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { execa } from 'execa';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DatabaseAway } from '../../src/database/database.js';
import { openPublisher } from '../../src/index.js';
import { gate, SECRET_KEY, untilAborted } from '../claim/rig.js';
import { postgresUrl } from '../support/databases.js';
import { databaseBehindProxies } from './connections.js';

const publisher = (options) => (database) =>
  openPublisher({ database, secretKey: SECRET_KEY, onError() {}, ...options });

describe.skipIf(!postgresUrl)('on PostgreSQL', () => {
  // Left alone, each of ten transactions would get the lock in turn and keep it for half a lease.
  test.each([
    { transactions: 1, leases: 1 },
    { transactions: 10, leases: 3 },
  ])('a process frozen in $transactions transactions loses its row lock within $leases leases', async (limits) => {
    const leaseSeconds = 4;
    const { url, open } = await databaseBehindProxies();
    const other = await open(publisher());
    await other.publish({ project: 'shop', source: 'v1' });
    const observer = new pg.Client(url);
    await observer.connect();
    onTestFinished(() => observer.end());

    const name = randomUUID();
    const args = [`${url}&application_name=${name}`, leaseSeconds, limits.transactions].map(String);
    const holder = execa(process.execPath, [join(import.meta.dirname, 'lock-holder.mjs'), ...args], { reject: false });
    onTestFinished(() => void holder.kill('SIGKILL'));

    // The database's own clock says for how long, however slowly this test runs.
    const holding = `select extract(epoch from clock_timestamp() - query_start)::float8 as seconds from pg_stat_activity
      where application_name = $1 and backend_xid is not null and query like 'update "projects"%'`;
    let longest = 0;
    async function holders() {
      const { rows } = await observer.query(holding, [name]);
      longest = Math.max(longest, ...rows.map(({ seconds }) => seconds));
      return rows.length;
    }
    await expect.poll(holders).toBeGreaterThan(0);
    await expect.poll(holders).toBe(0);
    expect(longest).toBeLessThan(limits.leases * leaseSeconds);
    expect(holder.exitCode).toBeNull();
    expect((await other.publish({ project: 'shop', source: 'v2', ifBusy: 'queue' })).outcome).toBe('accepted');
  });

  test('a worker that is cut off stops by its own clock, and cannot release when it is back', async () => {
    const { open } = await databaseBehindProxies();
    const timing = { heartbeatSeconds: 0.2, leaseSeconds: 2 };
    const claims = [];
    const holdOn = (claim) => claims.push(claim) && untilAborted(claim);
    const cutOff = await open(publisher({ ...timing, orchestrator: { deploy: holdOn } }));
    const { deployment } = await cutOff.publish({ project: 'shop', source: 'v1' });
    await expect.poll(() => claims.length).toBeGreaterThan(0);

    // Nobody else is there to take the claim, and no word from the database arrives.
    cutOff.network.drop();
    const stale = claims.at(-1);
    await expect.poll(() => stale.signal.aborted).toBe(true);

    const [taken, done] = [gate(), gate()];
    const deploy = () => {
      taken.open();
      return done.opened;
    };
    const successor = await open(publisher({ ...timing, orchestrator: { deploy } }));
    onTestFinished(done.open);
    await taken.opened;
    cutOff.network.mend();
    await expect(stale.promote()).rejects.toThrow('no longer holds the claim');
    expect(await successor.deployment(deployment.id)).toMatchObject({ status: 'building', live: false });
    done.open();
    expect(await successor.wait(deployment.id)).toMatchObject({ status: 'succeeded', live: true });
  });

  test('tries that the database ended do not count towards "interrupted"', async () => {
    const { open } = await databaseBehindProxies();
    const tries = [];
    async function deploy(claim) {
      if (tries.push(claim.try) <= 4) throw new DatabaseAway(new Error('Connection terminated unexpectedly'));
    }
    const worker = await open(publisher({ orchestrator: { deploy } }));
    const { deployment } = await worker.publish({ project: 'shop', source: 'v1' });
    expect((await worker.wait(deployment.id)).status).toBe('succeeded');
    expect(tries).toEqual([1, 1, 1, 1, 1]);
  });
});
