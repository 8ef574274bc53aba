import { sql } from 'kysely';
import { readDataRow } from '../data/snapshots/hold.js';
import { lockProject } from '../projects/rows.js';
import { readDeployed, serviceNamed } from '../supervise/deployed.js';
import type { RunDeps } from './deps.js';
import { SUSPENDED } from './execute.js';
import { readRun, stopRun, unfinishedRuns } from './rows.js';
import { isSuspended } from './schedules.js';
import { isAtLimit, isBarred, leasedStart, type Started } from './start.js';

/** A run whose files no orchestrator has is taken after this long all the same, so that it fails and is reported. */
const UNWANTED_MS = 10 * 60_000;

/** Starts the queued runs that may start, oldest first, one for each step of the caller. */
export async function* takeQueued(deps: RunDeps): AsyncGenerator<Started> {
  const passed = { runs: [''], accounts: [''] };
  for (;;) {
    const next = await oldestQueued(deps, passed);
    if (!next) return;
    const taken = (await isHere(deps, next)) ? await take(deps, next) : undefined;
    if (taken === 'full') passed.accounts.push(next.account_id);
    else if (taken) yield taken;
    else passed.runs.push(next.id);
  }
}

type Queued = NonNullable<Awaited<ReturnType<typeof oldestQueued>>>;

function oldestQueued({ database }: RunDeps, passed: { runs: string[]; accounts: string[] }) {
  return database.db
    .selectFrom('runs as r')
    .innerJoin('projects as p', 'p.id', 'r.project_id')
    .leftJoin('deployments as d', 'd.id', 'p.live_id')
    .leftJoin('services as s', (join) =>
      join.onRef('s.release_id', '=', 'd.release_id').onRef('s.name', '=', 'r.service'),
    )
    .leftJoin('artifacts as a', 'a.id', 's.artifact_id')
    .select(['r.id', 'r.project_id', 'p.account_id', 'a.location'])
    .select(sql<number>`${database.now} - r.created_at`.as('waitedMs'))
    .where('r.status', '=', 'queued')
    .where('r.id', 'not in', passed.runs)
    .where('p.account_id', 'not in', passed.accounts)
    .where(sql<boolean>`not exists (select 1 from runs o
      where o.project_id = r.project_id and o.service = r.service and o.kind = 'schedule' and o.status = 'running')`)
    .orderBy('r.created_at')
    .limit(1)
    .executeTakeFirst();
}

/** On the process runtime, a release is in the data folder of the orchestrator that built it. */
async function isHere({ runtime }: RunDeps, { location, waitedMs }: Queued): Promise<boolean> {
  return runtime.name !== 'process' || location === null || waitedMs > UNWANTED_MS || runtime.artifacts.has(location);
}

/** The release is chosen only now, so a run that waited for a deployment gets the new code. */
async function take(deps: RunDeps, { id, project_id, account_id }: Queued): Promise<Started | 'full' | undefined> {
  const { database, publishing } = deps;
  const limits = await publishing.limitsOf?.(account_id);
  return database.transaction(async (tx) => {
    const project = await lockProject(tx, project_id);
    const run = await readRun(tx, id);
    if (!project || run?.status !== 'queued') return undefined;
    if (await isSuspended(tx, project)) return void (await stopRun(tx, run, SUSPENDED));
    const live = await readDeployed(tx, publishing.keyring, project.live_id);
    const service = serviceNamed(live, run.service);
    if (!live || !service?.schedule)
      return void (await stopRun(tx, run, { status: 'cancelled', reason: 'Its schedule is no longer live.' }));

    const earlier = await unfinishedRuns(tx, project_id)
      .where('service', '=', run.service)
      .where('kind', '=', 'schedule')
      .where('status', '=', 'running')
      .executeTakeFirst();
    if (earlier || (await isBarred(tx, project, service))) return undefined;
    // An app that is over its limit on disk use writes no more. Commands still run, as they are how to make room.
    if ((await readDataRow(tx, project_id))?.full_since) return undefined;
    if (await isAtLimit(tx, account_id, limits?.parallelRuns)) return 'full';

    const { started, columns } = leasedStart(tx, deps, id, live, service, service.start);
    await tx.db.updateTable('runs').set(columns).where('id', '=', id).execute();
    tx.announce('run', id);
    return started;
  });
}
