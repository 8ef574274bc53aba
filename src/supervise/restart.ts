import { randomBytes } from 'node:crypto';
import { freshWrites } from '../data/files/collect.js';
import { keepsFiles } from '../data/files/kept-paths.js';
import { type Tenant, tenantOf } from '../data/files/writers.js';
import { readRestore } from '../data/snapshots/hold.js';
import { volumesOf } from '../data/volumes.js';
import type { Queries } from '../database/database.js';
import { holdLease } from '../database/lease.js';
import type { InstanceRow } from '../database/tables/routing.js';
import { messageOf } from '../errors/error.js';
import { LogFilter } from '../logs/filter.js';
import type { InstanceState } from '../runtimes/runtime.js';
import { noteCrash } from '../watch/incidents.js';
import { readDeployed, serviceNamed, specOf } from './deployed.js';
import type { Hosting } from './hosting.js';
import { crashed, readOutput, ready, stopped, transition } from './instances.js';
import type { Retirement } from './retirement.js';
import { startReady } from './start.js';

/** A keeper that is silent this long has its restart taken over. */
const KEEP_MS = 15_000;

/** Starts a live service again after a crash, a sleep or a pause. Of all who try, one orchestrator does it. */
export async function restart(
  hosting: Hosting,
  retirement: Retirement,
  row: InstanceRow,
  stopping: AbortSignal,
): Promise<void> {
  const { database, publishing, runtime, owner, logger } = hosting;
  const live = await readDeployed(database, publishing.keyring, row.deployment_id);
  const service = serviceNamed(live, row.service);
  if (!live || !service) return;

  const name = `${row.deployment_id}-r${randomBytes(3).toString('hex')}`;
  const due_at = database.fromNow(KEEP_MS);
  const mayResume = async (tx: Queries) =>
    !(await readRestore(tx, row.project_id)) && (row.state !== 'paused' || (await hasNoSuccessor(tx, row)));
  if (!(await transition(database, row, { state: 'starting', name, keeper: owner, due_at }, { onlyIf: mayResume })))
    return;

  const mine = { ...row, name, state: 'starting' } as const;
  const renewal = database.db
    .updateTable('instances')
    .set({ due_at })
    .where('id', '=', row.id)
    .where('name', '=', name)
    .where('state', '=', 'starting');
  const renew = async () => (await renewal.executeTakeFirstOrThrow()).numUpdatedRows > 0n;
  const lease = holdLease({ lengthMs: KEEP_MS, renew });
  const signal = AbortSignal.any([stopping, lease.signal]);
  try {
    const tenant = tenantOf(row.project_id, live.release, service);
    const hasData = await holdsData(hosting, tenant);
    // Few workers are written to run twice, a name leads to one private service, and files have one writer.
    if (service.type !== 'web' || hasData) {
      // Any leftover could have its files open, and what took its place while it was paused may have had another name.
      const isInWay = (instance: InstanceState) =>
        hasData || row.state === 'paused' || instance.service === service.name;
      await retirement.retireAtOnce(row.project_id, signal, isInWay);
      // The row may have been paused while the last instance stopped, and then it is a new version's turn.
      if (!(await renew())) return;
    }
    const addresses = await startReady(hosting, tenant, specOf(live, service, name), { signal, log() {} });
    await transition(database, mine, ready(database, addresses));
  } catch (error) {
    if (signal.aborted) {
      await transition(database, mine, { ...stopped('down'), due_at: database.now });
      return;
    }
    const reason = new LogFilter(live.env).clean(messageOf(error));
    logger.warn({ deployment: row.deployment_id, service: row.service, reason }, 'A live app did not start again');
    const output = await readOutput(runtime.running, name, live.env).catch(() => '');
    const crash = { cause: 'it did not start again', output: `${output}${reason}\n`, failures: row.failures + 1 };
    await transition(database, mine, crashed(database, crash.failures, crash.output), {
      alongside: (tx) => noteCrash(tx, row, crash),
    });
  } finally {
    await lease.end();
  }
}

/** Whether it has volumes, or an instance that it follows has written something. */
async function holdsData(hosting: Hosting, tenant: Tenant): Promise<boolean> {
  if (keepsFiles(await volumesOf(hosting.database, tenant.projectId), tenant)) return true;
  const ended = await freshWrites(hosting, tenant.projectId, ({ isCurrent }) => !isCurrent);
  return ended.some(({ paths }) => paths.length > 0);
}

/** Whether no new release is being started in its place. */
async function hasNoSuccessor({ db }: Queries, row: InstanceRow): Promise<boolean> {
  const successor = await db
    .selectFrom('instances')
    .select('id')
    .where('project_id', '=', row.project_id)
    .where('deployment_id', '<>', row.deployment_id)
    .executeTakeFirst();
  return successor === undefined;
}
