import { type RawBuilder, sql } from 'kysely';
import type { Database, Queries } from '../../database/database.js';
import { withAccountLocked } from './account.js';
import { blobsAmong, slices } from './lists.js';

/** A manifest, with the hashes of its files. It holds those blobs, and the one that is its own stored form. */
export interface Holder {
  accountId: string;
  digest: string;
  hashes: string[];
}

const heldBy = ({ digest, hashes }: Holder) => [...new Set(hashes).add(digest)].sort();

/** Why a source is stored or named: ahead of a publish, by a publish, or as a build's output. */
export type Use = 'upload' | 'publish' | 'build';

/** Starts the manifest's grace period again. False if the account does not have it. */
export async function touchManifest({ db, now }: Queries, accountId: string, digest: string, use: Use) {
  const { numUpdatedRows } = await db
    .updateTable('source_manifests')
    .set({ touched_at: now, ...(use !== 'build' && { built: 0 }) })
    .set(use === 'upload' ? { upload: 'waiting' } : { holds: sql`holds + 1` })
    .where('account_id', '=', accountId)
    .where('digest', '=', digest)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

export async function hasManifest({ db }: Queries, accountId: string, digest: string): Promise<boolean> {
  const row = await db
    .selectFrom('source_manifests')
    .select('digest')
    .where('account_id', '=', accountId)
    .where('digest', '=', digest)
    .executeTakeFirst();
  return row !== undefined;
}

class Incomplete extends Error {}

/** Makes the manifest a source. False, with nothing changed, unless the account has every one of its blobs. */
export function commitManifest(database: Database, holder: Holder, use: Use): Promise<boolean> {
  const { accountId, digest } = holder;
  return withAccountLocked(database, accountId, async (tx) => {
    if (await touchManifest(tx, accountId, digest, use)) return true;
    for await (const slice of slices(heldBy(holder))) {
      const { numUpdatedRows } = await tx.db
        .updateTable('source_blobs')
        .set({ refs: sql`refs + 1`, expires_at: 0 })
        .where(blobsAmong(database, accountId, slice))
        .where('stored', '=', 1)
        .executeTakeFirstOrThrow();
      if (Number(numUpdatedRows) < slice.length) throw new Incomplete();
    }
    await tx.db
      .insertInto('source_manifests')
      .values({
        account_id: accountId,
        digest,
        built: Number(use === 'build'),
        holds: Number(use !== 'upload'),
        upload: use === 'upload' ? 'waiting' : null,
        touched_at: tx.now,
      })
      .execute();
    return true;
  }).catch((error) => (error instanceof Incomplete ? false : Promise.reject(error)));
}

/** Removes the manifest and lets go of its blobs, if its row still meets the condition. */
export function dropManifest(database: Database, holder: Holder, onlyIf: RawBuilder<boolean>): Promise<void> {
  const { accountId, digest } = holder;
  return withAccountLocked(database, accountId, async ({ db }) => {
    const { numDeletedRows } = await db
      .deleteFrom('source_manifests')
      .where('account_id', '=', accountId)
      .where('digest', '=', digest)
      .where(onlyIf)
      .executeTakeFirstOrThrow();
    if (numDeletedRows === 0n) return;
    for await (const slice of slices(heldBy(holder))) {
      await db
        .updateTable('source_blobs')
        // An `expires_at` of 0 means that it is held. When the last holder goes, 1 is a time long past: remove it now.
        .set({ refs: sql`refs - 1`, expires_at: sql`case when refs = 1 then 1 else 0 end` })
        .where(blobsAmong(database, accountId, slice))
        .execute();
    }
  });
}
