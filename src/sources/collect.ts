import { type RawBuilder, sql } from 'kysely';
import type { Database } from '../database/database.js';
import { ShiponceError } from '../errors/error.js';
import type { Ledger } from './ledger/blobs.js';
import { listOf } from './ledger/lists.js';
import { dropManifest } from './ledger/manifests.js';
import { removeExpiredBlobs } from './ledger/removal.js';
import { blobsOf } from './manifest.js';
import { readManifest } from './reader.js';

/**
 * The grace period is for a publish that has yet to arrive. Once the deployment that it waited for exists, `inUse`
 * speaks for the source, and only `deployedGraceMs` is left; that is what bounds the disk under quick republishes.
 */
export async function collect(
  ledger: Ledger & { deployedGraceMs: number },
  accountId: string,
  inUse: () => Promise<Set<string>>,
): Promise<void> {
  const { database, blobs } = ledger;
  const rows = await database.db
    .selectFrom('source_manifests')
    .select(['digest', 'built', 'touched_at', database.now.as('now')])
    .where('account_id', '=', accountId)
    .where('touched_at', '<', database.fromNow(-Math.min(ledger.deployedGraceMs, ledger.graceMs)))
    .execute();

  if (rows.length > 0) {
    const usedBefore = await inUse();
    const idle = rows.filter(({ digest }) => !usedBefore.has(digest));
    const { deployedAt, oldestRunning } = await history(database, accountId, idle);
    const due = idle.filter(({ digest, built, touched_at, now }) => {
      if (touched_at < now - ledger.graceMs) return true;
      return built ? touched_at < oldestRunning : touched_at <= (deployedAt.get(digest) ?? 0);
    });
    // A deployment that the history has just shown may be newer than the first look.
    const used = due.length > 0 ? await inUse() : usedBefore;
    for (const { digest, touched_at } of due.filter(({ digest }) => !used.has(digest))) {
      await removeSource(ledger, accountId, digest, sql<boolean>`touched_at = ${touched_at}`);
    }
  }
  await removeExpiredBlobs(ledger, accountId);
  await blobs.sweep();
}

/** Removes a source if its row still meets the condition, and leaves the blobs that only it held expired. */
export async function removeSource(
  { database, blobs }: Ledger,
  accountId: string,
  digest: string,
  onlyIf: RawBuilder<boolean>,
): Promise<void> {
  const manifest = await readManifest(blobs, accountId, digest).catch(ifGone);
  if (manifest) await dropManifest(database, { accountId, digest, hashes: [...blobsOf(manifest).keys()] }, onlyIf);
}

/** Another collector was quicker. */
function ifGone(error: unknown): undefined {
  if (!(error instanceof ShiponceError && error.code === 'source_not_found')) throw error;
}

/** When each source was last deployed, and when the account's oldest unfinished deployment began. */
async function history(database: Database, accountId: string, sources: { digest: string }[]) {
  if (sources.length === 0) return { deployedAt: new Map<string | null, number>(), oldestRunning: 0 };
  const digests = sources.map(({ digest }) => digest);
  const deployments = database.db
    .selectFrom('deployments')
    .innerJoin('projects', 'projects.id', 'deployments.project_id')
    .where('projects.account_id', '=', accountId);
  const deployed = await deployments
    .select(({ fn }) => ['source', fn.max('deployments.created_at').as('at')])
    .where('source', 'in', listOf(database, digests))
    .groupBy('source')
    .execute();
  const running = await deployments
    .select(({ fn }) => fn.min('deployments.created_at').as('at'))
    .whereRef('deployments.id', '=', 'projects.claim_id')
    .executeTakeFirst();
  return {
    deployedAt: new Map(deployed.map(({ source, at }) => [source, at])),
    oldestRunning: running?.at ?? Number.POSITIVE_INFINITY,
  };
}
