import type { Database } from '../database/database.js';
import { waitForGateways } from '../routing/acknowledgements.js';

const PATIENCE_MS = 10_000;

/** Waits a while for gateways to follow a committed change. It stands whether or not they do, so this never fails. */
export const gatewaysFollowed = (database: Database) =>
  waitForGateways(database, AbortSignal.timeout(PATIENCE_MS)).catch(() => {});
