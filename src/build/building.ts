import type { Claim } from '../claim/claim.js';
import type { Config } from '../config/config.js';
import type { Database } from '../database/database.js';
import type { Runtime } from '../runtimes/runtime.js';
import type { Keyring } from '../secrets/keyring.js';
import type { Sources } from '../sources/sources.js';

/** What builds work with. */
export interface Building {
  config: Pick<Config, 'parallelBuilds'>;
  database: Database;
  sources: Sources;
  runtime: Runtime;
  keyring: Keyring;
  claim: Claim<string>;
  /** The claim's, and the account's time limit. */
  signal: AbortSignal;
}
