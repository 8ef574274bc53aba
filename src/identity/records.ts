import type { AccountBody, AccountPatch } from '../contract/accounts.js';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import { type AccountRow, ADMIN_ACCOUNT } from '../database/tables/accounts.js';
import { ShiponceError } from '../errors/error.js';
import { markRouteChanged } from '../routing/changes.js';

const noSuchAccount = (id: string) =>
  new ShiponceError('not_found', `There is no account ${id}. List the accounts to see their ids.`);

export function readAccount({ db }: Queries, id: string): Promise<AccountRow> {
  return db
    .selectFrom('accounts')
    .selectAll()
    .where('id', '=', id)
    .executeTakeFirstOrThrow(() => noSuchAccount(id));
}

export function insertAccount({ db, now }: Queries, { name, email, limits = {} }: AccountBody): Promise<AccountRow> {
  return db
    .insertInto('accounts')
    .values({ id: newId('a'), name, email, limits: JSON.stringify(limits), created_at: now })
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Oldest first, starting after the account whose id is `after`. */
export async function listAccounts(queries: Queries, limit: number, after?: string): Promise<AccountRow[]> {
  const all = queries.db.selectFrom('accounts').selectAll().orderBy('created_at').orderBy('id').limit(limit);
  if (after === undefined) return all.execute();
  const last = await readAccount(queries, after);
  return all.where((eb) => eb(eb.refTuple('created_at', 'id'), '>', eb.tuple(last.created_at, last.id))).execute();
}

/** Run it in a transaction. */
export async function updateAccount(tx: Queries, id: string, patch: AccountPatch): Promise<AccountRow> {
  if (id === ADMIN_ACCOUNT) {
    throw new ShiponceError(
      'forbidden',
      "The admin's account has no limits and cannot be suspended or changed. Its email is SHIPONCE_ADMIN_EMAIL.",
    );
  }
  // Writing first locks the row, so that simultaneous changes of different limits both stay.
  const before = await tx.db
    .updateTable('accounts')
    .set((eb) => ({ name: patch.name ?? eb.ref('name'), email: patch.email }))
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirstOrThrow(() => noSuchAccount(id));
  const suspended = patch.suspended ?? before.suspended_at !== null;
  const after = await tx.db
    .updateTable('accounts')
    .set({
      limits: JSON.stringify({ ...JSON.parse(before.limits), ...patch.limits }),
      suspended_at: suspended ? (before.suspended_at ?? tx.now) : null,
      ...(patch.limits?.requestsPerMinute !== undefined && { requests_spent_until: 0 }),
    })
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirstOrThrow();

  if (before.suspended_at !== after.suspended_at) {
    const projects = tx.db
      .selectFrom('projects')
      .select('id')
      .where('account_id', '=', id)
      .where('deleted_at', 'is', null);
    for (const project of await projects.execute()) await markRouteChanged(tx, project.id);
    tx.announce('instances');
  }
  tx.announce('work');
  return after;
}
