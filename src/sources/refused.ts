import { sql } from 'kysely';
import { ShiponceError } from '../errors/error.js';
import { removeSource } from './collect.js';
import type { Ledger } from './ledger/blobs.js';
import { removeExpiredBlobs } from './ledger/removal.js';

/** No publish or build has ever used it, and no upload of it still waits for one. */
const UNWANTED = sql<boolean>`(holds = 0 and coalesce(upload, '') <> 'waiting')`;

/**
 * Lets go of the source of a publish that was refused. Files that came with the request go at once. An upload stays for
 * the next try, until its grace period ends or the account needs the room.
 */
export async function withdraw(ledger: Ledger, accountId: string, digest: string): Promise<void> {
  const row = await ledger.database.db
    .updateTable('source_manifests')
    .set({ holds: sql`holds - 1`, upload: sql`case when upload is not null then 'refused' end` })
    .where('account_id', '=', accountId)
    .where('digest', '=', digest)
    .returning(['holds', 'upload'])
    .executeTakeFirst();
  if (row?.holds === 0 && row.upload === null) await removeUnwanted(ledger, accountId, [digest]);
}

/** Stores something. If the account is full, it tries once more without the uploads whose publish was refused. */
export async function makingRoom<T>(ledger: Ledger, accountId: string, store: () => Promise<T>): Promise<T> {
  try {
    return await store();
  } catch (error) {
    if (!(error instanceof ShiponceError && error.code === 'storage_limit_reached')) throw error;
    const refused = await ledger.database.db
      .selectFrom('source_manifests')
      .select('digest')
      .where('account_id', '=', accountId)
      .where(UNWANTED)
      .execute();
    if (refused.length === 0) throw error;
    await removeUnwanted(
      ledger,
      accountId,
      refused.map(({ digest }) => digest),
    );
    return store();
  }
}

async function removeUnwanted(ledger: Ledger, accountId: string, digests: string[]): Promise<void> {
  for (const digest of digests) await removeSource(ledger, accountId, digest, UNWANTED);
  await removeExpiredBlobs(ledger, accountId);
}
