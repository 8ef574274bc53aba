import { previewNameOf } from '../contract/names.js';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import { lockAccount } from '../database/lock-account.js';
import { prepared } from '../database/prepared.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';
import { countProjects, type ProjectRef } from './rows.js';

/** A preview that is given its env first must still end if nobody publishes it. */
const UNPUBLISHED_PREVIEW_MS = 86_400_000;

// Simultaneous first publishes race here. The losers wait for the winner's commit, and then lock its row. Slugs are
// reserved elsewhere, so there is no other unique column for them to collide on.
const lockOrInsert = prepared(({ db, now }, row: Pick<ProjectRow, 'id' | 'account_id' | 'name'>) =>
  db
    .insertInto('projects')
    .values({ ...row, created_at: now })
    .onConflict((conflict) =>
      conflict.columns(['account_id', 'name']).doUpdateSet((eb) => ({ claim_fence: eb.ref('projects.claim_fence') })),
    )
    .returningAll(),
);

/** Locks a project, making it if it is new. A preview's parent is locked or made first, so every preview has one. */
export async function lockOrCreate(tx: Queries, ref: ProjectRef, limit?: number | null): Promise<ProjectRow> {
  const preview = previewNameOf(ref.project);
  const parent = preview && (await lockOrCreate(tx, { ...ref, project: preview.parent }, limit));
  const id = newId('p');
  const [project] = (await lockOrInsert(tx, { id, account_id: ref.accountId, name: ref.project })) as [ProjectRow];
  if (project.id === id) {
    if (!parent) await refuseIfTokenOutlivedProject(tx, ref);
    if (limit) await checkProjectLimit(tx, ref.accountId, limit);
  }
  if (!parent || project.parent_id === parent.id) return project;
  return tx.db
    .updateTable('projects')
    .set({ parent_id: parent.id, expires_at: tx.fromNow(UNPUBLISHED_PREVIEW_MS) })
    .where('id', '=', project.id)
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** A project's token may sit in a browser or a CI job, which must not undo the owner's deletion. */
async function refuseIfTokenOutlivedProject({ db }: Queries, { tokenId, project }: ProjectRef): Promise<void> {
  if (tokenId === undefined) return;
  const token = await db.selectFrom('tokens').select('project_deleted_at').where('id', '=', tokenId).executeTakeFirst();
  if (token?.project_deleted_at) {
    throw new ShiponceError(
      'forbidden',
      `"${project}" was deleted after this token was made, so the token cannot make it again. Use a token for the whole account, or a new token for the project.`,
    );
  }
}

async function checkProjectLimit(tx: Queries, accountId: string, limit: number): Promise<void> {
  await lockAccount(tx, accountId);
  if ((await countProjects(tx, accountId)) > limit) {
    throw new ShiponceError(
      'limit_reached',
      `This account may have ${limit} projects, previews included. Delete one, or ask the operator for a higher limit.`,
    );
  }
}
