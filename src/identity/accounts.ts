import type { Config } from '../config/config.js';
import type { AccountBody, AccountPage, AccountPatch, Limits, NewToken, TokenBody } from '../contract/accounts.js';
import type { Database } from '../database/database.js';
import { ADMIN_ACCOUNT } from '../database/tables/accounts.js';
import { countProjects } from '../projects/rows.js';
import { ADMIN_TOKEN_ID, lineOf, nextAdminToken } from './admin-token.js';
import { authenticator } from './authenticate.js';
import type { Caller } from './caller.js';
import { gatewaysFollowed } from './gateways-followed.js';
import { RateLimit } from './rate-limit.js';
import { insertAccount, listAccounts, readAccount, updateAccount } from './records.js';
import { revokeToken, rotateToken } from './revoke-and-rotate.js';
import { listTokens, mintToken } from './tokens.js';
import { accountView, limitsIn } from './views.js';

export type Accounts = Awaited<ReturnType<typeof createAccounts>>;

/** Accounts, their tokens and their limits. Who may call what is decided at the API's edge. */
export async function createAccounts(deps: { database: Database; config: Config; adminToken: string }) {
  const { database, config, adminToken } = deps;
  const rateLimit = new RateLimit(database);
  const adminLine = await lineOf(database, adminToken);

  return {
    /** Throws `unauthorized` or `account_suspended`. */
    authenticate: await authenticator(database, config, adminToken, adminLine),

    /** Counts one request against the account's rate. Gives 0, or the seconds to wait. */
    async spendRequest({ account: { id, limits } }: Caller): Promise<number> {
      return limits.requestsPerMinute === null ? 0 : rateLimit.spend(id, limits.requestsPerMinute);
    },

    async limitsOf(id: string): Promise<Limits> {
      return limitsIn(config, id === ADMIN_ACCOUNT ? { id, limits: '{}' } : await readAccount(database, id));
    },

    countProjects: (id: string) => countProjects(database, id),

    create: (caller: Caller, body: AccountBody) =>
      database.transaction(async (tx) => {
        const row = await insertAccount(tx, body);
        const { secret } = await mintToken(tx, row.id, { name: 'first token' }, caller);
        return { account: accountView(config, row), token: secret };
      }),

    read: async (id: string) => accountView(config, await readAccount(database, id)),

    async list({ limit, cursor }: { limit: number; cursor?: string }): Promise<AccountPage> {
      const rows = await listAccounts(database, limit + 1, cursor);
      const accounts = rows.slice(0, limit).map((row) => accountView(config, row));
      return { accounts, nextCursor: rows.length > limit ? (accounts.at(-1)?.id ?? null) : null };
    },

    /** Resolves once the gateways have followed a change of `suspended`. */
    async update(id: string, patch: AccountPatch) {
      const row = await database.transaction((tx) => updateAccount(tx, id, patch));
      if (patch.suspended !== undefined) await gatewaysFollowed(database);
      return accountView(config, row);
    },

    mintToken: (caller: Caller, accountId: string, body: TokenBody) =>
      database.transaction((tx) => mintToken(tx, accountId, body, caller)),

    listTokens: (accountId: string) => listTokens(database, accountId, adminLine),

    revokeToken: (caller: Caller, id: string) => database.transaction((tx) => revokeToken(tx, caller, id)),

    async rotateToken(caller: Caller, id: string): Promise<NewToken> {
      if (id === ADMIN_TOKEN_ID && caller.token.id === ADMIN_TOKEN_ID) {
        return { token: caller.token, secret: await nextAdminToken(database, adminLine) };
      }
      return database.transaction((tx) => rotateToken(tx, caller, id));
    },
  };
}
