import { sql } from 'kysely';
import { isWithin } from '../../contract/names.js';
import type { Database } from '../../database/database.js';
import { withAccountLocked } from './account.js';
import { blobsAmong, slices } from './lists.js';

/**
 * The project that a token is limited to, or null for the whole account. An account stores each file once, but a hash
 * is no proof of having the file, so a project's token is told only of what such a token has sent.
 */
export type Scope = string | null;

interface Scoped {
  database: Database;
  scope: Scope;
}

/** A source is stored as a blob too. Sending that blob as a file proves nothing about the files that it lists. */
type Kind = 'file' | 'source';

/** Notes that the scope has sent these blobs. A receipt goes with its blob. */
export async function recordReceipts({ database, scope }: Scoped, accountId: string, kind: Kind, hashes: string[]) {
  if (scope === null) return;
  await withAccountLocked(database, accountId, async ({ db }) => {
    for await (const slice of slices(hashes)) {
      await sql`insert into source_receipts (account_id, hash, project, kind)
        select account_id, hash, ${scope}, ${kind} from source_blobs where ${blobsAmong(database, accountId, slice)}
        on conflict do nothing`.execute(db);
    }
  });
}

/** Those of the hashes that the scope may know to be stored. */
export async function visibleAmong({ database, scope }: Scoped, accountId: string, kind: Kind, hashes: string[]) {
  if (scope === null) return hashes;
  const visible: string[] = [];
  for await (const slice of slices(hashes)) {
    const rows = await database.db
      .selectFrom('source_receipts')
      .select('hash')
      .where(blobsAmong(database, accountId, slice))
      .where('project', '=', scope)
      .where('kind', '=', kind)
      .execute();
    visible.push(...rows.map(({ hash }) => hash));
  }
  return visible;
}

/** Whether the scope has sent this source, or its project or a preview of it has deployed it. */
export async function mayUseSource({ database, scope }: Scoped, accountId: string, digest: string): Promise<boolean> {
  if (scope === null || (await visibleAmong({ database, scope }, accountId, 'source', [digest])).length > 0)
    return true;
  const deployers = await database.db
    .selectFrom('projects')
    .innerJoin('deployments', 'deployments.project_id', 'projects.id')
    .select('name')
    .distinct()
    .where('account_id', '=', accountId)
    .where('deleted_at', 'is', null)
    .where('source', '=', digest)
    .execute();
  return deployers.some(({ name }) => isWithin(name, scope));
}
