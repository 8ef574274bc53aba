import type { Database } from '../database/database.js';
import { routeVersion } from './changes.js';

/** How often a gateway writes its row when nothing has changed. */
export const GATEWAY_BEAT_MS = 2000;
const GATEWAY_SILENT_MS = 3 * GATEWAY_BEAT_MS;
/** How long a silent gateway is watched before it is given up. */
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
  const version = await routeVersion(database);
  const startedAt = performance.now();
  for await (const _ of database.signals.watch('gateways', { signal })) {
    const behind = (await readGateways(database)).filter(
      (gateway) => gateway.version < version || gateway.draining.includes(instance ?? ''),
    );
    // After the database was away every gateway seems silent, so one is given up only if it stays so while it is watched.
    const watched = performance.now() - startedAt > WATCH_MS;
    for (const { id, seenAt } of behind.filter((gateway) => watched && gateway.silent && !gateway.givenUp)) {
      await database.db.updateTable('gateways').set({ silent_since: seenAt }).where('id', '=', id).execute();
      database.announce('gateways');
    }
    if (behind.every((gateway) => gateway.givenUp && !isPatient?.())) return;
  }
  signal.throwIfAborted();
}

export async function readGateways({ db, now }: Database) {
  const rows = await db.selectFrom('gateways').selectAll().select(now.as('now')).execute();
  return rows.map((row) => ({
    id: row.id,
    version: row.version,
    draining: JSON.parse(row.draining) as string[],
    seenAt: row.seen_at,
    silent: row.now - row.seen_at > GATEWAY_SILENT_MS,
    givenUp: row.silent_since === row.seen_at,
  }));
}
