import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import type { Database } from '../../database/database.js';
import { withLease } from '../../database/lease.js';
import { inParallel } from '../../files/in-parallel.js';
import { FILES_AT_ONCE } from '../stores/local-files.js';
import { keyOf, REMOVE_MS } from '../stores/store.js';
import { addBytes, withAccountLocked } from './account.js';
import type { Ledger } from './blobs.js';
import { blobsAmong } from './lists.js';

const BLOBS_PER_ROUND = 500;
/** A collector starts removals only this long after its last renewal. */
const START_WITHIN_MS = 5000;
/** A removal cannot be taken back, so the rows stay leased until the last one that was started has surely ended. */
const LEASE_MS = START_WITHIN_MS + 2 * REMOVE_MS;
const PAUSE_MS = 120_000;

/**
 * Removes the account's expired blobs. A store cannot join a transaction, so their rows are first leased: an upload of
 * the same bytes waits for the row to go, or for a dead collector's lease to end, and only then writes.
 */
export async function removeExpiredBlobs({ database, blobs }: Ledger, accountId: string): Promise<void> {
  while ((await expired(database.db, database, accountId).limit(1).execute()).length > 0) {
    const takenAt = performance.now();
    const { hashes, turn } = await lease(database, accountId);
    if (hashes.length === 0) return;
    const removed = new Set<string>();
    try {
      const renew = () => renewRemoval(database, accountId, hashes, turn);
      await withLease({ lengthMs: START_WITHIN_MS, takenAt, renew }, (lost) =>
        inParallel(hashes, FILES_AT_ONCE, async (hash) => {
          if (lost.aborted) return;
          await blobs.remove(keyOf(accountId, hash));
          removed.add(hash);
        }),
      );
    } finally {
      await forget(database, accountId, [...removed], turn);
    }
  }
}

const expired = (db: Database['db'], { now }: Database, accountId: string) =>
  db
    .selectFrom('source_blobs')
    .select('hash')
    .where('account_id', '=', accountId)
    // A literal, or the partial index is not used.
    .where(sql<boolean>`expires_at > 0 and expires_at <= ${now} and coalesce(removing_until, 0) < ${now}`)
    .where(sql<boolean>`not exists (select 1 from collection_pauses pause where pause.expires_at > ${now})`);

function lease(database: Database, accountId: string) {
  return withAccountLocked(database, accountId, async ({ db, fromNow }, { turn }) => {
    const hashes = (await expired(db, database, accountId).limit(BLOBS_PER_ROUND).execute()).map(({ hash }) => hash);
    await db
      .updateTable('source_blobs')
      .set({ stored: 0, removing_until: fromNow(LEASE_MS), turn })
      .where(blobsAmong(database, accountId, hashes))
      .execute();
    return { hashes, turn };
  });
}

function renewRemoval(database: Database, accountId: string, hashes: string[], turn: number) {
  return withAccountLocked(database, accountId, async ({ db, fromNow }) => {
    const { numUpdatedRows } = await db
      .updateTable('source_blobs')
      .set({ removing_until: fromNow(LEASE_MS) })
      .where(blobsAmong(database, accountId, hashes))
      .where('turn', '=', turn)
      .executeTakeFirstOrThrow();
    return Number(numUpdatedRows) === hashes.length;
  });
}

function forget(database: Database, accountId: string, hashes: string[], turn: number) {
  return withAccountLocked(database, accountId, async (tx) => {
    const rows = await tx.db
      .deleteFrom('source_blobs')
      .where(blobsAmong(database, accountId, hashes))
      .where('turn', '=', turn)
      .returning('size')
      .execute();
    await addBytes(tx, accountId, -rows.reduce((sum, { size }) => sum + size, 0));
  });
}

/** Keeps every process from removing blobs during the work, so that a copy of the database finds all that it names. */
export async function withCollectionPaused<T>(
  { db, now, fromNow }: Database,
  work: (lost: AbortSignal) => Promise<T>,
): Promise<T> {
  const id = randomUUID();
  const lasting = { expires_at: fromNow(PAUSE_MS) };
  await db
    .insertInto('collection_pauses')
    .values({ id, ...lasting })
    .execute();
  const renewal = db.updateTable('collection_pauses').set(lasting).where('id', '=', id).where('expires_at', '>', now);
  const renew = async () => (await renewal.executeTakeFirstOrThrow()).numUpdatedRows > 0;
  try {
    return await withLease({ lengthMs: PAUSE_MS, renewEveryMs: PAUSE_MS / 8, renew }, work);
  } finally {
    await db.deleteFrom('collection_pauses').where('id', '=', id).execute();
  }
}
