import { randomBytes } from 'node:crypto';
import type { NewToken, Token, TokenBody } from '../contract/accounts.js';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import { lockAccount } from '../database/lock-account.js';
import { ShiponceError } from '../errors/error.js';
import { sha256 } from '../files/hash-file.js';
import { ADMIN_TOKEN_ID } from './admin-token.js';
import type { Caller } from './caller.js';
import { tokenView } from './views.js';

export const SECRET_PREFIX = 'shiponce_';
const MAX_TOKENS = 20_000;

/** With 256 random bits, a fast hash is enough to store it by. */
export const newSecret = () => SECRET_PREFIX + randomBytes(32).toString('hex');

/**
 * Locks the caller's account and then the one whose tokens it changes, and checks that the caller's secret still
 * stands. A request that was let in before a revocation or rotation therefore ends before it, or is refused.
 */
export async function lockTokens(tx: Queries, caller: Caller, accountId: string): Promise<void> {
  await lockAccount(tx, caller.account.id);
  if (accountId !== caller.account.id) await lockAccount(tx, accountId);
  if (caller.token.id === ADMIN_TOKEN_ID) return;
  await tx.db
    .selectFrom('tokens')
    .select('id')
    .where('hash', '=', caller.hash)
    .executeTakeFirstOrThrow(
      () => new ShiponceError('unauthorized', 'This token has just been revoked or rotated. Use another one.'),
    );
}

/** Makes a token that expires no later than the caller's. Run it in a transaction. */
export async function mintToken(tx: Queries, accountId: string, body: TokenBody, caller: Caller): Promise<NewToken> {
  const maker = caller.token;
  await lockTokens(tx, caller, accountId);
  const { now } = await tx.db.selectNoFrom(tx.now.as('now')).executeTakeFirstOrThrow();

  const latest = maker.expiresAt === null ? null : Date.parse(maker.expiresAt);
  const expiry = body.expiresInSeconds === undefined ? latest : now + Math.ceil(body.expiresInSeconds * 1000);
  if (latest !== null && expiry !== null && expiry > latest) {
    throw new ShiponceError(
      'forbidden',
      `Your token expires at ${maker.expiresAt} and cannot make one that lasts longer. Ask for less, or leave expiresInSeconds out.`,
    );
  }
  await makeRoom(tx, accountId);

  const secret = newSecret();
  const line = accountId === caller.account.id ? caller.adminLine : null;
  const row = {
    id: newId('t'),
    name: body.name,
    project: body.project ?? null,
    expires_at: expiry,
    made_by: maker.id,
    created_at: now,
  };
  await tx.db
    .insertInto('tokens')
    .values({ ...row, account_id: accountId, hash: sha256(secret), admin_line: line })
    .execute();
  return { token: tokenView(row), secret };
}

async function makeRoom({ db, now }: Queries, accountId: string): Promise<void> {
  await db.deleteFrom('tokens').where('account_id', '=', accountId).where('expires_at', '<=', now).execute();
  const { count } = await db
    .selectFrom('tokens')
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where('account_id', '=', accountId)
    .executeTakeFirstOrThrow();
  if (count >= MAX_TOKENS) {
    throw new ShiponceError(
      'limit_reached',
      `An account can have ${MAX_TOKENS} tokens. Revoke some, and give an expiry to those that browsers hold.`,
    );
  }
}

/** The account's tokens that still work, newest first. */
export async function listTokens({ db, now }: Queries, accountId: string, adminLine: string): Promise<Token[]> {
  const rows = await db
    .selectFrom('tokens')
    .selectAll()
    .where('account_id', '=', accountId)
    .where((eb) => eb.or([eb('expires_at', 'is', null), eb('expires_at', '>', now)]))
    .where((eb) => eb.or([eb('admin_line', 'is', null), eb('admin_line', '=', adminLine)]))
    .orderBy('created_at', 'desc')
    .execute();
  return rows.map(tokenView);
}
