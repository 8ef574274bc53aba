import type { Limits } from '../contract/accounts.js';
import type { Database } from '../database/database.js';
import type { Keyring } from '../secrets/keyring.js';

/** What the operations of this folder work with. */
export interface Projects {
  database: Database;
  keyring: Keyring;
  slugHoldMs: number;
  reservedSlugs: ReadonlySet<string>;
  urlOf(slug: string, isPreview?: boolean): string | null;
  /** Never called inside a transaction. */
  limitsOf?(accountId: string): Promise<Limits>;
}
