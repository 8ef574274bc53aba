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
  created_at: number;
}

export interface AccountTables {
  accounts: Accounts;
}

export type AccountRow = Selectable<Accounts>;

/** The account that the first migration makes. */
export const ADMIN_ACCOUNT = 'admin';
