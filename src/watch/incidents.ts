import { INCIDENT_KINDS } from '../contract/incidents.js';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { IncidentRow } from '../database/tables/watch.js';
import { lastLinesOf } from '../logs/buffer.js';

/** Any trouble this soon after the last is the same incident. It is longer than the longest wait between restarts. */
const JOINS_MS = 3 * 60 * 1000;
/** So is trouble of the same kind, for this long. */
const REPEATS_MS = 60 * 60 * 1000;
const KEPT = 20;
const OUTPUT_LINES = 40;
const OUTPUT_CHARACTERS = 8000;
/** Crashes and failed starts in a row. */
const CRASH_LOOP = 3;

/** As runtimes, Node and Python say it. */
export const OUT_OF_MEMORY = /out of memory at its limit|likely out of memory|heap out of memory|^MemoryError\b/m;

type Where = Pick<IncidentRow, 'project_id' | 'deployment_id' | 'service'>;
type Trouble = Pick<IncidentRow, 'kind' | 'detail' | 'output'>;

export const endOf = (output: string) => lastLinesOf(output.slice(-OUTPUT_CHARACTERS), OUTPUT_LINES).toWellFormed();

/** Opens an incident, or adds to the one that is under way. The caller holds the project's lock. */
export async function noteTrouble(tx: Queries, where: Where, trouble: Trouble): Promise<void> {
  const { db, now } = tx;
  const { project_id, deployment_id, service } = where;
  const last = await db
    .selectFrom('incidents')
    .select(['id', 'kind', 'last_at', now.as('now')])
    .where('project_id', '=', project_id)
    .where('deployment_id', '=', deployment_id)
    .where('service', '=', service)
    .orderBy('last_at', 'desc')
    .executeTakeFirst();
  const worseBy = last ? INCIDENT_KINDS.indexOf(trouble.kind) - INCIDENT_KINDS.indexOf(last.kind) : 0;
  if (last && last.now - last.last_at < (worseBy === 0 ? REPEATS_MS : JOINS_MS)) {
    // An incident keeps the output that it has unless there is newer.
    const news = worseBy >= 0 && { ...trouble, output: trouble.output || undefined };
    await db
      .updateTable('incidents')
      .set({ ...news, last_at: now })
      .where('id', '=', last.id)
      .execute();
    return;
  }

  const row = { id: newId('incident-'), project_id, deployment_id, service, ...trouble, requests: '[]' };
  await db
    .insertInto('incidents')
    .values({ ...row, started_at: now, last_at: now })
    .execute();
  const newest = db
    .selectFrom('incidents')
    .select('id')
    .where('project_id', '=', project_id)
    .orderBy('last_at', 'desc')
    .limit(KEPT);
  await db.deleteFrom('incidents').where('project_id', '=', project_id).where('id', 'not in', newest).execute();
}

/** A live instance ended, or did not start again. `cause` and `output` are masked, and `failures` counts those in a row. */
export function noteCrash(tx: Queries, where: Where, crash: { cause: string; output: string; failures: number }) {
  const output = endOf(crash.output);
  const ranOut = OUT_OF_MEMORY.test(`${crash.cause}\n${crash.output}`);
  const kind = ranOut ? 'out_of_memory' : crash.failures >= CRASH_LOOP ? 'crash_loop' : 'crash';
  return noteTrouble(tx, where, { kind, detail: crash.cause, output });
}
