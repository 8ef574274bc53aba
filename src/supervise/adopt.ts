import { rerelease } from '../claim/rerelease.js';
import type { ServerRelease } from '../contract/release.js';
import type { Hosting } from './hosting.js';
import { isServerRelease } from './in-use.js';
import { stopped, transition } from './instances.js';
import { GRACE_SECONDS } from './retirement.js';

/** At the start, takes on live apps that nothing runs: after a restore, or a change of runtime. */
export async function adoptLiveApps({ database, publishing, runtime }: Hosting): Promise<void> {
  const apps = await database.db
    .selectFrom('projects')
    .innerJoin('deployments', 'deployments.id', 'projects.live_id')
    .leftJoin('instances', 'instances.deployment_id', 'deployments.id')
    .select([
      'projects.id',
      'projects.account_id',
      'projects.name',
      'projects.has_volume',
      'deployments.id as deployment_id',
      'release_id as release',
      'scope',
    ])
    .where(isServerRelease)
    .where((eb) => eb.or([eb('scope', 'is', null), eb('scope', '<>', runtime.scope)]))
    .execute();
  for (const app of apps) {
    const release = JSON.parse(app.release ?? '') as ServerRelease;
    if (release.runtime === runtime.name && app.scope === null) {
      await database.db
        .insertInto('instances')
        .values({
          deployment_id: app.deployment_id,
          project_id: app.id,
          scope: runtime.scope,
          state: 'down',
          due_at: database.now,
        })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    } else if (release.runtime !== runtime.name && !app.has_volume) {
      // An app with a volume would come up without its data, so its owner has to publish it.
      await rerelease(publishing, { accountId: app.account_id, project: app.name, force: true });
    }
  }
}

/** Stops every instance, leaving the live ones due to start when an orchestrator is back. */
export async function stopAllApps({ database, runtime }: Hosting): Promise<void> {
  const rows = await database.db
    .selectFrom('instances')
    .selectAll()
    .where('scope', '=', runtime.scope)
    .where('state', '=', 'ready')
    .execute();
  for (const row of rows) await transition(database, row, { ...stopped('down'), failures: 0, due_at: database.now });
  await Promise.all((await runtime.running.list()).map(({ name }) => runtime.running.stop(name, GRACE_SECONDS)));
}
