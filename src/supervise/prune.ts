import { deleteProject } from '../claim/take-offline.js';
import { ShiponceError } from '../errors/error.js';
import { lockProject } from '../projects/rows.js';
import type { Hosting } from './hosting.js';

const MINUTE_MS = 60_000;
const IDEMPOTENCY_MS = 24 * 60 * MINUTE_MS;
/** How long a deleted project's last deployment can still be read, and a dead gateway is still reckoned with. */
const LINGER_MS = 10 * MINUTE_MS;

/** Lets go of a project's old releases and history. The lock keeps a rollback from choosing one meanwhile. */
export function pruneProject({ database, config }: Hosting, projectId: string): Promise<void> {
  return database.transaction(async (tx) => {
    const project = await lockProject(tx, projectId);
    if (!project) return;
    const { db } = tx;
    const finished = db
      .selectFrom('deployments')
      .select('id')
      .where('project_id', '=', projectId)
      .where('finished_at', 'is not', null);
    const releases = finished.where('release_id', 'is not', null);
    const notLive = finished.where('id', '<>', project.live_id ?? '');

    await db
      .updateTable('deployments')
      .set({ release_id: null, env: null })
      .where('id', 'in', notLive.where('release_id', 'is not', null))
      .where('id', 'not in', releases.orderBy('number', 'desc').limit(config.keepReleases))
      .execute();

    const old = notLive
      .where('release_id', 'is', null)
      .where('number', '<=', project.last_number - config.keepDeployments);
    await db.deleteFrom('log_chunks').where('deployment_id', 'in', old).execute();
    // A retry must still find the deployment that its key names.
    const keyed = db.selectFrom('idempotency_keys').select('deployment_id').where('project_id', '=', projectId);
    await db.deleteFrom('deployments').where('id', 'in', old).where('id', 'not in', keyed).execute();
  });
}

/** Removes rows whose time has passed. */
export async function pruneExpired({ database, runtime, publishing }: Hosting): Promise<void> {
  const { db, fromNow } = database;
  await db.deleteFrom('idempotency_keys').where('created_at', '<', fromNow(-IDEMPOTENCY_MS)).execute();
  await db.deleteFrom('gateways').where('seen_at', '<', fromNow(-LINGER_MS)).execute();
  await db
    .deleteFrom('slugs')
    .where('project_id', 'is', null)
    .where((eb) => eb.or([eb('freed_at', 'is', null), eb('freed_at', '<', fromNow(-publishing.slugHoldMs))]))
    .execute();
  for (const { id } of await db
    .selectFrom('projects')
    .select('id')
    .where('deleted_at', '<', fromNow(-LINGER_MS))
    .execute()) {
    await runtime.volumes.remove({ id: id, projectId: id });
    await db.deleteFrom('projects').where('id', '=', id).execute();
  }
}

/** Deletes expired previews, through the claim like any other project. */
export async function deleteExpiredPreviews({ database, publishing }: Hosting): Promise<void> {
  const expired = await database.db
    .selectFrom('projects')
    .select(['account_id', 'name', 'expires_at'])
    .where('expires_at', '<=', database.now)
    .where('claim_id', 'is', null)
    .$narrowType<{ expires_at: number }>()
    .limit(100)
    .execute();
  for (const { account_id, name, expires_at } of expired) {
    await deleteProject(publishing, {
      accountId: account_id,
      project: name,
      deleteVolume: true,
      ifExpiresAt: expires_at,
    }).catch((error) => {
      if (!(error instanceof ShiponceError && error.code === 'not_found')) throw error;
    });
  }
}
