import type { Database } from '../database/database.js';
import { settle } from '../database/meta.js';
import type { Keyring } from './keyring.js';

/** Whether this is the key that the database was first used with. */
export async function isDatabaseKey(database: Database, keyring: Keyring): Promise<boolean> {
  const check = keyring.digest('key check');
  return (await settle(database, 'key_check', check)) === check;
}
