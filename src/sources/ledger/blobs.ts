import { setTimeout as delay } from 'node:timers/promises';
import { sql } from 'kysely';
import { MB } from '../../config/storage.js';
import type { Database } from '../../database/database.js';
import { ShiponceError } from '../../errors/error.js';
import type { Content } from '../content.js';
import { type BlobStore, keyOf } from '../stores/store.js';
import { addBytes, withAccountLocked } from './account.js';
import { blobsAmong, pairsOf, slices } from './lists.js';

const REMOVAL_POLL_MS = 50;

export interface Ledger {
  database: Database;
  blobs: BlobStore;
  graceMs: number;
  storageLimitOf(accountId: string): Promise<number | null>;
}

/** The sizes of those of these blobs that the account has. */
export async function storedSizes(database: Database, accountId: string, hashes: string[]) {
  const sizes = new Map<string, number>();
  for await (const slice of slices(hashes)) {
    const rows = await database.db
      .selectFrom('source_blobs')
      .select(['hash', 'size'])
      .where(blobsAmong(database, accountId, slice))
      .where('stored', '=', 1)
      .execute();
    for (const { hash, size } of rows) sizes.set(hash, size);
  }
  return sizes;
}

export function checkRoom(limit: number | null, used: number, more: number): void {
  if (limit === null || more === 0 || used + more <= limit) return;
  // The limit is shown exactly, and the total is rounded up, so that it never looks as if it fits.
  const total = Math.ceil((used + more) / (MB / 100)) / 100;
  throw new ShiponceError(
    'storage_limit_reached',
    `The account may store ${limit / MB} MB, and these files would take it to about ${total} MB. Delete a project or a snapshot, publish smaller files, or ask the operator to raise the limit.`,
  );
}

/** Durably stores those that the account lacks. Unless a manifest takes them, they go after the grace period. */
export async function storeBlobs(ledger: Ledger, accountId: string, contents: Content[]): Promise<void> {
  const { database, blobs } = ledger;
  const wanted = new Map(contents.map((content) => [content.hash, content]));
  const limit = await ledger.storageLimitOf(accountId);
  let reserved = await reserve(ledger, accountId, wanted, limit);
  while (!reserved) {
    await delay(REMOVAL_POLL_MS);
    reserved = await reserve(ledger, accountId, wanted, limit);
  }
  const { lacking, turn } = reserved;
  if (lacking.length === 0) return;

  const settle = (outcome: { stored: 1 } | { expires_at: 1 }) =>
    withAccountLocked(database, accountId, async ({ db }) => {
      for await (const slice of slices(lacking.map(({ hash }) => hash))) {
        await db
          .updateTable('source_blobs')
          .set(outcome)
          .where(blobsAmong(database, accountId, slice))
          .where('stored', '=', 0)
          .where('removing_until', 'is', null)
          // A newer row means that a collector came between, and may have removed what was just written.
          .where('turn', '<=', turn)
          .execute();
      }
    });
  try {
    await blobs.write(lacking.map(({ hash, size, open }) => ({ key: keyOf(accountId, hash), size, open })));
  } catch (error) {
    // If this fails too, the room comes back after the grace period.
    await settle({ expires_at: 1 }).catch(() => {});
    throw error;
  }
  await settle({ stored: 1 });
}

/** Counts the blobs against the limit and makes their rows. Undefined while a collector is removing one of them. */
function reserve({ database, graceMs }: Ledger, accountId: string, wanted: Map<string, Content>, limit: number | null) {
  return withAccountLocked(database, accountId, async (tx, { bytes, turn }) => {
    const lacking = new Map(wanted);
    const fresh = new Map(wanted);
    const unheld: string[] = [];
    for await (const slice of slices([...wanted.keys()])) {
      const rows = await tx.db
        .selectFrom('source_blobs')
        .select(['hash', 'stored', 'refs', sql<number | null>`removing_until - ${tx.now}`.as('removingFor')])
        .where(blobsAmong(database, accountId, slice))
        .execute();
      for (const { hash, stored, refs, removingFor } of rows) {
        if (removingFor !== null && removingFor > 0) return undefined;
        fresh.delete(hash);
        if (stored) lacking.delete(hash);
        if (refs === 0) unheld.push(hash);
      }
    }
    const more = [...fresh.values()].reduce((sum, { size }) => sum + size, 0);
    checkRoom(limit, bytes, more);
    await addBytes(tx, accountId, more);

    for await (const slice of slices([...fresh.values()])) {
      const sizes = pairsOf(database, Object.fromEntries(slice.map(({ hash, size }) => [hash, size])));
      await sql`insert into source_blobs (account_id, hash, size, turn, expires_at)
        select ${accountId}, key, cast(value as bigint), ${turn}, ${tx.fromNow(graceMs)} from ${sizes}`.execute(tx.db);
    }
    for await (const slice of slices(unheld)) {
      await tx.db
        .updateTable('source_blobs')
        .set({
          expires_at: tx.fromNow(graceMs),
          turn: sql`case when removing_until is null then turn else ${turn} end`,
          removing_until: null,
        })
        .where(blobsAmong(database, accountId, slice))
        .execute();
    }
    return { lacking: [...lacking.values()], turn };
  });
}
