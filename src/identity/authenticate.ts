import { timingSafeEqual } from 'node:crypto';
import type { Config } from '../config/config.js';
import type { Queries } from '../database/database.js';
import { ADMIN_ACCOUNT } from '../database/tables/accounts.js';
import { ShiponceError } from '../errors/error.js';
import { sha256 } from '../files/hash-file.js';
import { ADMIN_TOKEN_ID } from './admin-token.js';
import type { Caller } from './caller.js';
import { readAccount } from './records.js';
import { SECRET_PREFIX } from './tokens.js';
import { accountView, tokenView } from './views.js';

/**
 * Gives the function that turns a secret into its caller. The admin token costs no query. Any other costs one indexed
 * read and is never cached, which is what makes revoking and suspending take effect at once in every process.
 */
export async function authenticator(database: Queries, config: Config, adminToken: string, adminLine: string) {
  const adminHash = Buffer.from(sha256(adminToken));
  const account = accountView(config, await readAccount(database, ADMIN_ACCOUNT));
  const admin: Caller = {
    account,
    token: {
      id: ADMIN_TOKEN_ID,
      name: 'admin',
      project: null,
      expiresAt: null,
      madeBy: null,
      createdAt: account.createdAt,
    },
    hash: sha256(adminToken),
    adminLine,
  };

  return async (secret: string): Promise<Caller> => {
    const hash = sha256(secret);
    if (timingSafeEqual(Buffer.from(hash), adminHash)) return admin;

    const row = secret.startsWith(SECRET_PREFIX) ? await findToken(database, hash) : undefined;
    if (!row) {
      throw new ShiponceError('unauthorized', 'This token is unknown, revoked or expired. Use another one.');
    }
    const token = tokenView({ ...row, id: row.token_id, name: row.token_name, created_at: row.token_created_at });
    if (row.expires_at !== null && row.expires_at <= row.now) {
      throw new ShiponceError('unauthorized', `This token expired at ${token.expiresAt}. Get a new one.`);
    }
    if (row.admin_line !== null && row.admin_line !== adminLine) {
      throw new ShiponceError(
        'unauthorized',
        'This token ended when the admin token that it came from was replaced. Make a new one.',
      );
    }
    if (row.suspended_at !== null) {
      throw new ShiponceError('account_suspended', "This account is suspended. Ask the server's operator about it.");
    }
    return { account: accountView(config, row), token, hash, adminLine: row.admin_line };
  };
}

function findToken({ db, now }: Queries, hash: string) {
  return db
    .selectFrom('tokens')
    .innerJoin('accounts', 'accounts.id', 'tokens.account_id')
    .selectAll('accounts')
    .select(['tokens.id as token_id', 'tokens.name as token_name', 'tokens.created_at as token_created_at'])
    .select(['project', 'expires_at', 'made_by', 'admin_line', now.as('now')])
    .where('hash', '=', hash)
    .executeTakeFirst();
}
