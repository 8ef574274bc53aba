import type { Database } from '../database/database.js';
import { routeVersion } from './changes.js';

/** How often a gateway writes its row when nothing has changed. */
export const GATEWAY_BEAT_MS = 2000;
export const GATEWAY_SILENT_MS = 3 * GATEWAY_BEAT_MS;
/** How long a silent gateway is watched before it is given up. */
const WATCH_MS = GATEWAY_BEAT_MS + 1000;
/** How long a gateway that reports, and yet does not switch, holds up a deployment. */
const STUCK_MS = 30_000;

export type GatewayState = Awaited<ReturnType<typeof readGateways>>[number];

interface Waiting {
  /** Instances on which no gateway may have requests open. */
  instances?: string[];
  /** Whether to wait on for a gateway that was given up: one that is cut off from the database still serves visitors. */
  isPatient?(gateway: GatewayState): boolean;
}

/** Waits until the gateways route by all the changes committed so far, and names those that were given up instead. */
export async function waitForGateways(
  database: Database,
  signal: AbortSignal,
  { instances = [], isPatient }: Waiting = {},
): Promise<string[]> {
  const version = await routeVersion(database);
  const startedAt = performance.now();
  const isDraining = (gateway: GatewayState) => gateway.draining.some((name) => instances.includes(name));
  for await (const _ of database.signals.watch('gateways', { signal })) {
    const behind = (await readGateways(database)).filter((gateway) => gateway.version < version || isDraining(gateway));
    const waited = performance.now() - startedAt;
    // After the database was away every gateway seems silent, so one is given up only if it stays so while it is watched.
    for (const { id, seenAt } of behind.filter((gateway) => waited > WATCH_MS && gateway.silent && !gateway.givenUp)) {
      await database.db.updateTable('gateways').set({ silent_since: seenAt }).where('id', '=', id).execute();
      database.announce('gateways');
    }
    const isGivenUp = (gateway: GatewayState) => gateway.givenUp || (waited > STUCK_MS && !isDraining(gateway));
    if (behind.every((gateway) => isGivenUp(gateway) && !isPatient?.(gateway))) return behind.map(({ id }) => id);
  }
  throw signal.reason;
}

export async function readGateways({ db, now }: Database) {
  const rows = await db.selectFrom('gateways').selectAll().select(now.as('now')).execute();
  return rows.map((row) => ({
    id: row.id,
    version: row.version,
    draining: JSON.parse(row.draining) as string[],
    seenAt: row.seen_at,
    silentMs: row.now - row.seen_at,
    silent: row.now - row.seen_at > GATEWAY_SILENT_MS,
    givenUp: row.silent_since === row.seen_at,
  }));
}
