import type { Generated, Selectable } from 'kysely';

interface Accounts {
  id: string;
  name: string;
  email: string | null;
  /** JSON: the limits that differ from the server's defaults. */
  limits: Generated<string>;
  suspended_at: number | null;
  /** Build slots go round the accounts by this. */
  last_build_at: Generated<number>;
  /** The request allowance that accrued up to this time has been handed out. */
  requests_spent_until: Generated<number>;
  created_at: number;
}

/** Revoking a token deletes its row. The admin token has none. */
interface Tokens {
  id: string;
  account_id: string;
  /** SHA-256 of the secret. */
  hash: string;
  name: string;
  /** The name of the one project that it covers, which need not exist yet. */
  project: string | null;
  /** Set once that project has been deleted, after which the token cannot make it again. */
  project_deleted_at: number | null;
  expires_at: number | null;
  /** The id of the token that made it, which may be another account's, or gone. Null if that was not recorded. */
  made_by: string | null;
  /** Set in the admin's account, on what descends from the admin token. See `identity/admin-token.ts`. */
  admin_line: string | null;
  created_at: number;
}

export interface AccountTables {
  accounts: Accounts;
  tokens: Tokens;
}

export type AccountRow = Selectable<Accounts>;
export type TokenRow = Omit<Selectable<Tokens>, 'project_deleted_at'>;

/** The account that the first migration makes. */
export const ADMIN_ACCOUNT = 'admin';
