import type { Database } from '../database/database.js';
import { routeVersion } from './changes.js';

/** How often a gateway writes its row when nothing has changed. */
export const GATEWAY_BEAT_MS = 2000;
const GATEWAY_SILENT_MS = 3 * GATEWAY_BEAT_MS;

/** Resolves once every gateway that is not silent routes by all the changes committed so far. */
export async function waitForGateways(database: Database, signal: AbortSignal): Promise<void> {
  const version = await routeVersion(database);
  for await (const _ of database.signals.watch('gateways', { signal })) {
    if ((await readGateways(database)).every((gateway) => gateway.version >= version || gateway.silent)) return;
  }
  signal.throwIfAborted();
}

/**
 * Resolves once no gateway uses an instance that is out of the routes. A silent gateway may be cut off from the
 * database and still sending visitors there, so it gets `patienceMs` to come back.
 */
export async function waitUntilDrained(
  database: Database,
  name: string,
  { patienceMs, signal }: { patienceMs: number; signal: AbortSignal },
): Promise<void> {
  const version = await routeVersion(database);
  const patientUntil = performance.now() + patienceMs;
  for await (const _ of database.signals.watch('gateways', { signal })) {
    const using = (await readGateways(database)).filter(
      (gateway) => gateway.version < version || gateway.draining.includes(name),
    );
    if (using.every((gateway) => gateway.silent && performance.now() >= patientUntil)) return;
  }
  signal.throwIfAborted();
}

export async function readGateways({ db, now }: Database) {
  const rows = await db.selectFrom('gateways').selectAll().select(now.as('now')).execute();
  return rows.map((row) => ({
    id: row.id,
    version: row.version,
    draining: JSON.parse(row.draining) as string[],
    silent: row.now - row.seen_at > GATEWAY_SILENT_MS,
  }));
}
