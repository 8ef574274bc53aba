import { sql } from 'kysely';
import { appHost } from '../config/public-url.js';
import type { InstanceRow } from '../database/tables/routing.js';
import { lockProject } from '../projects/rows.js';
import { answers } from '../runtimes/health.js';
import type { InstanceState } from '../runtimes/runtime.js';
import { noteCrash } from '../watch/incidents.js';
import { readDeployed, serviceNamed } from './deployed.js';
import type { Hosting } from './hosting.js';
import { crashed, readOutput, type Seen, transition } from './instances.js';
import type { Retirement } from './retirement.js';

/** An instance that ran this long before it crashed starts its back-off anew. */
const STABLE_MS = 30_000;

type Ready = Seen & Pick<InstanceRow, 'deployment_id' | 'service' | 'addresses' | 'failures' | 'ready_at'>;

/** Makes the runtime and the rows agree. Returns whether a replica is still on its way up, and so worth another look soon. */
export async function reconcile(hosting: Hosting, retirement: Retirement): Promise<boolean> {
  const { database, runtime } = hosting;
  await forgetObsolete(hosting);
  // Read before the list is made, so that an instance which is missing from it has really gone.
  const rows = await database.db
    .selectFrom('instances')
    .select(['id', 'deployment_id', 'project_id', 'service', 'name', 'state', 'addresses', 'failures', 'ready_at'])
    .where('scope', '=', runtime.scope)
    .where('state', '=', 'ready')
    .execute();
  const listed = await runtime.running.list();
  const byName = new Map<string | null, InstanceState>(listed.map((instance) => [instance.name, instance]));
  const waiting = await Promise.all(
    rows.map(async (row) => {
      const instance = byName.get(row.name);
      if (instance?.running) return followReplicas(hosting, row, instance);
      await recordCrash(hosting, row, instance?.exit ?? 'it is gone');
      return false;
    }),
  );
  await retirement.retireUnnamed(listed);
  return waiting.includes(true);
}

/** Deletes the rows of instances that are neither live nor being started by the present owner of a claim. */
async function forgetObsolete({ database }: Hosting): Promise<void> {
  const isObsolete = sql<boolean>`not exists (
    select 1 from projects p where p.id = instances.project_id and (p.live_id = instances.deployment_id
      or (p.claim_id = instances.deployment_id and p.claim_fence = instances.fence)))`;
  const obsolete = await database.db
    .selectFrom('instances')
    .select('project_id')
    .distinct()
    .where(isObsolete)
    .execute();
  for (const { project_id } of obsolete) {
    await database.transaction(async (tx) => {
      await lockProject(tx, project_id);
      await tx.db.deleteFrom('instances').where('project_id', '=', project_id).where(isObsolete).execute();
      tx.announce('instances');
    });
  }
}

/** Makes a live instance due to start again. False if another orchestrator was first. */
export async function recordCrash(hosting: Hosting, row: Ready, cause: string): Promise<boolean> {
  const { database, publishing, runtime, logger } = hosting;
  const live = await readDeployed(database, publishing.keyring, row.deployment_id);
  const output = live && row.name ? await readOutput(runtime.running, row.name, live.env).catch(() => '') : '';
  const { now } = await database.db.selectNoFrom(database.now.as('now')).executeTakeFirstOrThrow();
  const failures = (now - (row.ready_at ?? 0) > STABLE_MS ? 0 : row.failures) + 1;
  const lastOutput = `${output}The app stopped (${cause}), and is started again.\n`;
  const recorded = await transition(database, row, crashed(database, failures, lastOutput), {
    alongside: (tx) => noteCrash(tx, row, { cause, output, failures }),
  });
  if (recorded)
    logger.warn({ deployment: row.deployment_id, service: row.service, exit: cause, failures }, 'A live app stopped');
  return recorded;
}

/** Routes to replicas that have come and answer, and no longer to those that have gone. */
async function followReplicas(hosting: Hosting, row: Ready, instance: InstanceState): Promise<boolean> {
  const { database, publishing, runtime, config } = hosting;
  const routed = JSON.parse(row.addresses) as string[];
  const come = instance.addresses.filter((address) => !routed.includes(address));
  const stayed = routed.filter((address) => instance.addresses.includes(address));
  if (come.length === 0 && stayed.length === routed.length) return false;

  const live = await readDeployed(database, publishing.keyring, row.deployment_id);
  const service = serviceNamed(live, row.service);
  if (service?.type !== 'web') return false;
  const host = appHost(config, live?.slug ?? '');
  const answering = await Promise.all(come.map((address) => answers(address, service, host)));
  const addresses = [...stayed, ...come.filter((_, index) => answering[index])];
  if (addresses.length === 0) {
    // An app that ignores PORT stays where it was found.
    const listeners = await runtime.running.listeners(instance.name);
    if (routed.length > 0 && routed.every((address) => listeners.some((listener) => listener.address === address)))
      return false;
  }
  if (JSON.stringify(addresses) !== row.addresses)
    await transition(database, row, { addresses: JSON.stringify(addresses) });
  return answering.includes(false);
}
