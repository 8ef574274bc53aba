import { sql } from 'kysely';
import { appHost } from '../config/public-url.js';
import type { InstanceRow } from '../database/tables/routing.js';
import { lockProject } from '../projects/rows.js';
import { answers } from '../runtimes/health.js';
import type { InstanceState } from '../runtimes/runtime.js';
import type { Hosting } from './hosting.js';
import { crashed, readOutput, type Seen, transition } from './instances.js';
import { readLiveRelease } from './restart.js';
import type { Retirement } from './retirement.js';
import { serviceOf } from './start.js';

/** An instance that ran this long before it crashed starts its back-off anew. */
const STABLE_MS = 30_000;

type Ready = Seen & Pick<InstanceRow, 'addresses' | 'failures' | 'ready_at'> & { name: string; now: number };

/** Makes the runtime and the rows agree. Returns whether a replica is still on its way up, and so worth another look soon. */
export async function reconcile(hosting: Hosting, retirement: Retirement): Promise<boolean> {
  const { database, runtime } = hosting;
  await forgetObsolete(hosting);
  // Read before the list is made, so that an instance which is missing from it has really gone.
  const rows = await database.db
    .selectFrom('instances')
    .select([
      'deployment_id',
      'project_id',
      'name',
      'state',
      'addresses',
      'failures',
      'ready_at',
      database.now.as('now'),
    ])
    .where('scope', '=', runtime.scope)
    .where('state', '=', 'ready')
    .$narrowType<{ name: string }>()
    .execute();
  const listed = await runtime.running.list();
  const byName = new Map(listed.map((instance) => [instance.name, instance]));

  const waiting = await Promise.all(
    rows.map((row) => {
      const instance = byName.get(row.name);
      return instance?.running ? followReplicas(hosting, row, instance) : recordCrash(hosting, row, instance);
    }),
  );
  await retirement.retireUnnamed(listed);
  return waiting.includes(true);
}

/** Deletes the rows of instances that are neither live nor being started by the present owner of a claim. */
async function forgetObsolete({ database }: Hosting): Promise<void> {
  const isObsolete = sql<boolean>`not exists (
    select 1 from projects p where p.id = instances.project_id
      and (p.live_id = instances.deployment_id or instances.name = p.claim_id || '-' || p.fence))`;
  for (const { project_id } of await database.db
    .selectFrom('instances')
    .select('project_id')
    .distinct()
    .where(isObsolete)
    .execute()) {
    await database.transaction(async (tx) => {
      await lockProject(tx, project_id);
      await tx.db.deleteFrom('instances').where('project_id', '=', project_id).where(isObsolete).execute();
      tx.announce('instances');
    });
  }
}

async function recordCrash(hosting: Hosting, row: Ready, instance: InstanceState | undefined): Promise<false> {
  const { database, runtime, logger } = hosting;
  const live = await readLiveRelease(hosting, row.deployment_id);
  const output = instance && live ? await readOutput(runtime, row.name, live.env).catch(() => '') : '';
  const exit = instance?.exit ?? 'it is gone';
  const failures = (row.now - (row.ready_at ?? 0) > STABLE_MS ? 0 : row.failures) + 1;
  if (
    await transition(
      database,
      row,
      crashed(database, failures, `${output}The app stopped (${exit}), and is started again.\n`),
    )
  ) {
    logger.warn({ deployment: row.deployment_id, exit, failures }, 'A live app stopped');
  }
  return false;
}

/** Routes to replicas that have come and answer, and no longer to those that have gone. */
async function followReplicas(hosting: Hosting, row: Ready, instance: InstanceState): Promise<boolean> {
  const { database, runtime, config } = hosting;
  const routed = JSON.parse(row.addresses) as string[];
  const come = instance.addresses.filter((address) => !routed.includes(address));
  const stayed = routed.filter((address) => instance.addresses.includes(address));
  if (come.length === 0 && stayed.length === routed.length) return false;

  const live = await readLiveRelease(hosting, row.deployment_id);
  const host = appHost(config, live?.slug ?? '');
  const answering = await Promise.all(come.map((address) => answers(address, serviceOf(live?.release), host)));
  const addresses = [...stayed, ...come.filter((_, index) => answering[index])];
  if (addresses.length === 0) {
    // An app that ignores PORT stays where it was found.
    const listeners = await runtime.running.listeners(row.name);
    if (routed.length > 0 && routed.every((address) => listeners.some((listener) => listener.address === address)))
      return false;
  }
  if (JSON.stringify(addresses) !== row.addresses)
    await transition(database, row, { addresses: JSON.stringify(addresses) });
  return answering.includes(false);
}
