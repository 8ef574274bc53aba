import { randomBytes } from 'node:crypto';
import type { NewToken, Token, TokenBody } from '../contract/accounts.js';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import { lockAccount } from '../database/lock-account.js';
import { ShiponceError } from '../errors/error.js';
import { sha256 } from '../files/hash-file.js';
import { type Caller, isAdmin } from './caller.js';
import { tokenView } from './views.js';

export const ADMIN_TOKEN_ID = 'admin';
export const SECRET_PREFIX = 'shiponce_';
const MAX_TOKENS = 20_000;

/** Makes a token that expires no later than `maker`, the token that asks for it. Run it in a transaction. */
export async function mintToken(tx: Queries, accountId: string, body: TokenBody, maker: Token): Promise<NewToken> {
  await lockAccount(tx, accountId);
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

  // With 256 random bits, a fast hash is enough.
  const secret = SECRET_PREFIX + randomBytes(32).toString('hex');
  const row = { id: newId('t'), name: body.name, project: body.project ?? null, expires_at: expiry, created_at: now };
  await tx.db
    .insertInto('tokens')
    .values({ ...row, account_id: accountId, hash: sha256(secret) })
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

/** The account's tokens that have not expired, newest first. */
export async function listTokens({ db, now }: Queries, accountId: string): Promise<Token[]> {
  const rows = await db
    .selectFrom('tokens')
    .selectAll()
    .where('account_id', '=', accountId)
    .where((eb) => eb.or([eb('expires_at', 'is', null), eb('expires_at', '>', now)]))
    .orderBy('created_at', 'desc')
    .execute();
  return rows.map(tokenView);
}

/** The admin may revoke any account's token. */
export async function revokeToken({ db }: Queries, caller: Caller, id: string): Promise<void> {
  if (id === ADMIN_TOKEN_ID && isAdmin(caller)) {
    throw new ShiponceError(
      'forbidden',
      'The admin token is replaced on the server: change SHIPONCE_ADMIN_TOKEN, or delete admin-token in the data folder, and restart.',
    );
  }
  const { numDeletedRows } = await db
    .deleteFrom('tokens')
    .where('id', '=', id)
    .$if(!isAdmin(caller), (query) => query.where('account_id', '=', caller.account.id))
    .executeTakeFirst();
  if (numDeletedRows === 0n) {
    throw new ShiponceError('not_found', `There is no token ${id}. List the tokens to see their ids.`);
  }
}
