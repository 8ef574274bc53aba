import type { NewToken, Revoked } from '../contract/accounts.js';
import type { Queries } from '../database/database.js';
import { ShiponceError } from '../errors/error.js';
import { sha256 } from '../files/hash-file.js';
import { ADMIN_TOKEN_ID } from './admin-token.js';
import { type Caller, isAdmin } from './caller.js';
import { lockTokens, newSecret } from './tokens.js';
import { tokenView } from './views.js';

const noSuchToken = (id: string) =>
  new ShiponceError('not_found', `There is no token ${id}. List the tokens to see their ids.`);

/**
 * Revokes a token and its descendants in its own account. Gives those, and what they issued to other accounts, unless
 * there are none. Run it in a transaction.
 */
export async function revokeToken(tx: Queries, caller: Caller, id: string): Promise<Revoked | undefined> {
  if (id === ADMIN_TOKEN_ID && isAdmin(caller)) {
    throw new ShiponceError(
      'forbidden',
      'The admin token is replaced on the server: change SHIPONCE_ADMIN_TOKEN, or delete admin-token in the data folder, and restart.',
    );
  }
  const { account_id: accountId } = await lockToken(tx, caller, id);
  const withFamily = familyOf(tx, id, accountId);
  const made = await withFamily
    .selectFrom('tokens')
    .selectAll()
    .where('made_by', 'in', (eb) => eb.selectFrom('family').select('family.id'))
    .where((eb) => eb.or([eb('expires_at', 'is', null), eb('expires_at', '>', tx.now)]))
    .orderBy('created_at')
    .execute();
  await withFamily
    .deleteFrom('tokens')
    .where('id', 'in', (eb) => eb.selectFrom('family').select('family.id'))
    .execute();
  if (made.length === 0) return undefined;
  return {
    alsoRevoked: made.filter((row) => row.account_id === accountId).map(tokenView),
    issued: made
      .filter((row) => row.account_id !== accountId)
      .map((row) => ({ ...tokenView(row), accountId: row.account_id })),
  };
}

/**
 * Replaces a token's secret, and changes nothing else about it. The caller gets that secret, so it may rotate only what
 * ends when its own token does: otherwise a leaked token could swap itself for one that outlasts its revocation. Run it
 * in a transaction.
 */
export async function rotateToken(tx: Queries, caller: Caller, id: string): Promise<NewToken> {
  if (id === ADMIN_TOKEN_ID && isAdmin(caller)) {
    throw new ShiponceError('forbidden', 'Only the admin token itself may rotate the admin token. Use that one.');
  }
  const row = await lockToken(tx, caller, id);
  const allowed =
    row.account_id === caller.account.id && (caller.token.id === ADMIN_TOKEN_ID || (await descends(tx, id, caller)));
  if (!allowed) {
    throw new ShiponceError(
      'forbidden',
      `A token may rotate only itself and those that it made in its own account. Use ${id} itself, or revoke it and make a new one.`,
    );
  }
  const secret = newSecret();
  await tx.db
    .updateTable('tokens')
    .set({ hash: sha256(secret), admin_line: caller.adminLine })
    .where('id', '=', id)
    .execute();
  return { token: tokenView(row), secret };
}

/** Finds a token of the caller's account, or for the admin of any account, and locks that account's tokens. */
async function lockToken(tx: Queries, caller: Caller, id: string) {
  const find = () =>
    tx.db
      .selectFrom('tokens')
      .selectAll()
      .where('id', '=', id)
      .$if(!isAdmin(caller), (query) => query.where('account_id', '=', caller.account.id))
      .executeTakeFirstOrThrow(() => noSuchToken(id));
  await lockTokens(tx, caller, (await find()).account_id);
  // It may have been revoked during the wait for the lock.
  return find();
}

/** Starts a query in which `family` holds the ids of a token and of its descendants in one account. */
const familyOf = ({ db }: Queries, id: string, accountId: string) =>
  db.withRecursive('family(id)', (query) =>
    query
      .selectFrom('tokens')
      .select('id')
      .where('id', '=', id)
      .union(
        query
          .selectFrom('family')
          .innerJoin('tokens', 'tokens.made_by', 'family.id')
          .select('tokens.id')
          .where('tokens.account_id', '=', accountId),
      ),
  );

async function descends(tx: Queries, id: string, { token, account }: Caller): Promise<boolean> {
  const member = familyOf(tx, token.id, account.id).selectFrom('family').select('id').where('id', '=', id);
  return (await member.executeTakeFirst()) !== undefined;
}
