import type { Database } from '../database/database.js';
import { routeVersion } from './changes.js';

/** How often a gateway writes its row when nothing has changed. */
export const GATEWAY_BEAT_MS = 2000;
const GATEWAY_SILENT_MS = 3 * GATEWAY_BEAT_MS;
/** How long a gateway that is overdue is watched before it is taken for silent. */
const WATCH_MS = GATEWAY_BEAT_MS + 1000;

interface Waiting {
  /** An instance on which no gateway may have requests open. */
  instance?: string;
  /** While true, silent gateways are waited for too: one that is cut off from the database still serves visitors. */
  isPatient?(): boolean;
}

/** Resolves once every gateway that is not silent routes by all the changes committed so far. */
export async function waitForGateways(
  database: Database,
  signal: AbortSignal,
  { instance, isPatient }: Waiting = {},
): Promise<void> {
  const { db, now } = database;
  const version = await routeVersion(database);
  const startedAt = performance.now();
  for await (const _ of database.signals.watch('gateways', { signal })) {
    const gateways = await db.selectFrom('gateways').selectAll().select(now.as('now')).execute();
    const behind = gateways.filter(
      (gateway) => gateway.version < version || JSON.parse(gateway.draining).includes(instance),
    );
    // After the database was away every gateway is overdue, so one is silent only if it stays so while it is watched.
    const watched = performance.now() - startedAt > WATCH_MS;
    for (const gateway of behind) {
      if (!watched || gateway.now - gateway.seen_at <= GATEWAY_SILENT_MS || gateway.silent_since === gateway.seen_at)
        continue;
      gateway.silent_since = gateway.seen_at;
      await db.updateTable('gateways').set({ silent_since: gateway.seen_at }).where('id', '=', gateway.id).execute();
    }
    if (behind.every((gateway) => gateway.silent_since === gateway.seen_at && !isPatient?.())) return;
  }
  signal.throwIfAborted();
}

export async function hasGateways({ db }: Database): Promise<boolean> {
  return (await db.selectFrom('gateways').select('id').limit(1).execute()).length > 0;
}
