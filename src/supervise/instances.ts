import type { UpdateObject } from 'kysely';
import type { Database, Queries } from '../database/database.js';
import type { InstanceRow } from '../database/tables/routing.js';
import type { Tables } from '../database/tables.js';
import { withCrossDeviceFix } from '../logs/cross-device.js';
import { LogFilter } from '../logs/filter.js';
import type { Env } from '../projects/env.js';
import { lockProject } from '../projects/rows.js';
import { markRouteChanged } from '../routing/changes.js';
import type { Running } from '../runtimes/runtime.js';

const OUTPUT_LINES = 200;
const OUTPUT_CHARACTERS = 32 * 1024;
const LONGEST_BACK_OFF_MS = 60_000;

type Change = UpdateObject<Tables, 'instances'>;
export type Seen = Pick<InstanceRow, 'id' | 'project_id' | 'name' | 'state'>;

export const ready = ({ now }: Queries, addresses: string[]): Change => ({
  state: 'ready',
  addresses: JSON.stringify(addresses),
  ready_at: now,
  keeper: null,
  due_at: null,
});

export const stopped = (state: 'down' | 'asleep' | 'paused'): Change => ({
  state,
  name: null,
  addresses: '[]',
  keeper: null,
  suspected_at: null,
});

/** The first restart is at once. Each further failure doubles the wait. */
export function crashed({ fromNow }: Queries, failures: number, lastOutput: string): Change {
  const waitMs = failures <= 1 ? 0 : Math.min(250 * 2 ** failures, LONGEST_BACK_OFF_MS);
  return { ...stopped('down'), failures, due_at: fromNow(waitMs), last_output: lastOutput };
}

/**
 * Changes a live instance if it is still as the caller saw it, and tells the gateways. Of several orchestrators that
 * saw the same thing, one succeeds.
 */
export function transition(
  database: Database,
  seen: Seen,
  change: Change,
  { onlyIf, alongside }: { onlyIf?(tx: Queries): Promise<boolean>; alongside?(tx: Queries): Promise<void> } = {},
): Promise<boolean> {
  return database.transaction(async (tx) => {
    const project = await lockProject(tx, seen.project_id);
    if (!project?.live_id || (onlyIf && !(await onlyIf(tx)))) return false;
    const { numUpdatedRows } = await tx.db
      .updateTable('instances')
      .set(change)
      .where('id', '=', seen.id)
      .where('deployment_id', '=', project.live_id)
      .where('state', '=', seen.state)
      .where('name', seen.name === null ? 'is' : '=', seen.name)
      .executeTakeFirstOrThrow();
    if (!numUpdatedRows) return false;
    await alongside?.(tx);
    await markRouteChanged(tx, seen.project_id);
    tx.announce('instances');
    return true;
  });
}

/** The masked end of an instance's output. */
export async function readOutput(running: Running, name: string, env: Env): Promise<string> {
  const filter = new LogFilter(env);
  let output = '';
  for await (const piece of running.output(name, { lines: OUTPUT_LINES }))
    output = (output + filter.write(piece)).slice(-OUTPUT_CHARACTERS);
  return withCrossDeviceFix(output + filter.end()).toWellFormed();
}
