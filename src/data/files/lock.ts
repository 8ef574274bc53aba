import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Database } from '../../database/database.js';
import { withLease } from '../../database/lease.js';
import { takingTurns } from '../../runtimes/turns.js';

const LEASE_MS = 6000;
const inTurn = takingTurns();

/** Runs work on a project's volumes while no other does, in any process. */
export function withFilesLocked<T>({ db, now, fromNow }: Database, projectId: string, work: () => Promise<T>) {
  const lock = { holder: randomUUID(), expires_at: fromNow(LEASE_MS) };
  const take = db
    .insertInto('file_locks')
    .values({ project_id: projectId, ...lock })
    .onConflict((conflict) => conflict.column('project_id').doUpdateSet(lock).where('file_locks.expires_at', '<', now))
    .returning('holder');
  const renewal = db.updateTable('file_locks').set(lock).where('holder', '=', lock.holder);
  const renew = async () => (await renewal.executeTakeFirstOrThrow()).numUpdatedRows > 0n;

  return inTurn(projectId, async () => {
    while (!(await take.executeTakeFirst())) await delay(50);
    try {
      return await withLease({ lengthMs: LEASE_MS, renew }, work);
    } finally {
      await db.deleteFrom('file_locks').where('holder', '=', lock.holder).execute();
    }
  });
}
