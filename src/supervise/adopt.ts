import { rerelease } from '../claim/rerelease.js';
import { volumesOf } from '../data/volumes.js';
import { newId } from '../database/ids.js';
import { endInstance } from './end-instance.js';
import type { Hosting } from './hosting.js';
import { stopped, transition } from './instances.js';
import { GRACE_SECONDS } from './retirement.js';

/**
 * At the start, takes on live services that nothing supervises: after a restore, a change of runtime, or a new id of
 * the engine or the swarm.
 */
export async function adoptLiveApps({ database, publishing, runtime }: Hosting): Promise<void> {
  const { db, now } = database;
  const { name, scope, artifacts } = runtime;
  const services = await db
    .selectFrom('projects as p')
    .innerJoin('deployments as d', 'd.id', 'p.live_id')
    .innerJoin('services as s', 's.release_id', 'd.release_id')
    .innerJoin('artifacts as a', 'a.id', 's.artifact_id')
    .leftJoin('instances as i', (join) => join.onRef('i.deployment_id', '=', 'd.id').onRef('i.service', '=', 's.name'))
    .select(['p.id as project_id', 'p.account_id', 'p.name as project', 'd.id as deployment_id'])
    .select(['s.name as service', 's.type', 'a.runtime', 'a.location', 'i.id as instance_id'])
    .where('a.runtime', 'is not', null)
    .where((eb) => eb.or([eb('i.scope', 'is', null), eb('i.scope', '<>', scope)]))
    .where((eb) => eb.or([eb('s.type', 'not in', ['schedule', 'job']), eb('a.runtime', '<>', name)]))
    .execute();

  const rebuilt = new Set<string>();
  for (const { project_id, deployment_id, service, instance_id, ...row } of services) {
    // An engine that is away is taken to have it, as the artifact is looked for again at the start of the app.
    const isHere = row.runtime === name && (await artifacts.has(row.location).catch(() => true));
    // The processes of another data folder are its own orchestrator's. An installation has one engine or swarm.
    if (instance_id !== null && row.runtime === 'process' && name === 'process' && !isHere) continue;

    if (row.runtime === name && instance_id !== null) {
      await db.updateTable('instances').set({ scope }).where('id', '=', instance_id).execute();
    } else if (row.runtime === name) {
      await db
        .insertInto('instances')
        .values({ id: newId('n'), project_id, deployment_id, service, scope, state: 'down', due_at: now })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }
    // An app with a volume would come up without its data, so its owner has to publish it.
    if (isHere || rebuilt.has(project_id) || (await volumesOf(database, project_id)).length > 0) continue;
    rebuilt.add(project_id);
    await rerelease(publishing, { accountId: row.account_id, project: row.project, force: true });
  }
}

/** Stops every instance, leaving the live ones due to start when an orchestrator is back. */
export async function stopAllApps(hosting: Hosting): Promise<void> {
  const { database } = hosting;
  const { scope, running } = hosting.runtime;
  const rows = await database.db
    .selectFrom('instances')
    .selectAll()
    .where('scope', '=', scope)
    .where('state', '=', 'ready')
    .execute();
  for (const row of rows) await transition(database, row, { ...stopped('down'), failures: 0, due_at: database.now });
  await Promise.all((await running.list()).map(({ name }) => endInstance(hosting, name, GRACE_SECONDS)));
}
