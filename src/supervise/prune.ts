import { sql } from 'kysely';
import { deleteProject } from '../claim/take-offline.js';
import { removeSnapshots } from '../data/snapshots/retention.js';
import { removeVolumes } from '../data/volumes.js';
import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';
import { lockProject } from '../projects/rows.js';
import type { Hosting } from './hosting.js';

const MINUTE_MS = 60_000;
const IDEMPOTENCY_MS = 24 * 60 * MINUTE_MS;
/** How long a deleted project's last deployment can at least still be read. */
const LINGER_MS = 10 * MINUTE_MS;

/** Lets go of a project's old releases, artifacts and history. The lock keeps a rollback from choosing one meanwhile. */
export function pruneProject({ database, config }: Hosting, projectId: string): Promise<void> {
  return database.transaction(async (tx) => {
    const project = await lockProject(tx, projectId);
    if (!project) return;
    await pruneReleases(tx, project, config.keepReleases);
    await pruneHistory(tx, project, config.keepDeployments);
    await pruneArtifacts(tx, project);
  });
}

const finishedOf = ({ db }: Queries, { id }: ProjectRow) =>
  db.selectFrom('deployments').where('project_id', '=', id).where('finished_at', 'is not', null);

/** Renames, restarts and rollbacks name a release that a publish made, so they push no other out. */
async function pruneReleases(tx: Queries, project: ProjectRow, keep: number): Promise<void> {
  const withRelease = finishedOf(tx, project).where('release_id', 'is not', null);
  const newest = withRelease.select('release_id').groupBy('release_id').orderBy(sql`max(number)`, 'desc').limit(keep);
  await tx.db
    .updateTable('deployments')
    .set({ release_id: null, env: null })
    .where('id', 'in', withRelease.select('id').where('id', '<>', project.live_id ?? ''))
    .where('release_id', 'not in', newest)
    .execute();
  await tx.db.deleteFrom('releases').where('project_id', '=', project.id).where(isUnnamedRelease).execute();
}

const isUnnamedRelease = sql<boolean>`not exists (
  select 1 from deployments d where d.project_id = releases.project_id and d.release_id = releases.id)
  and not exists (select 1 from runs r where r.status = 'running' and r.release_id = releases.id)`;

async function pruneHistory(tx: Queries, project: ProjectRow, keep: number): Promise<void> {
  const { db } = tx;
  // Of the deployments that name a kept release, the first stays as the one to roll back to.
  const old = finishedOf(tx, project)
    .select('id')
    .where('id', '<>', project.live_id ?? '')
    .where('number', '<=', project.last_number - keep)
    .where(sql<boolean>`(release_id is null or exists (select 1 from deployments e
      where e.project_id = deployments.project_id and e.release_id = deployments.release_id
      and e.number < deployments.number))`);
  await db.deleteFrom('log_chunks').where('deployment_id', 'in', old).execute();
  // A retry must still find the deployment that its key names.
  const keyed = db.selectFrom('idempotency_keys').select('deployment_id').where('project_id', '=', project.id);
  await db.deleteFrom('deployments').where('id', 'in', old).where('id', 'not in', keyed).execute();
}

/** What the latest try built stays, even if it failed: the next publish is likely to need most of it. */
async function pruneArtifacts({ db }: Queries, project: ProjectRow): Promise<void> {
  const unnamed = db
    .deleteFrom('artifacts')
    .where('project_id', '=', project.id)
    .where(sql<boolean>`not exists (select 1 from services s where s.artifact_id = artifacts.id)`);
  const latest = sql<number>`(select max(fence) from artifacts a where a.project_id = ${project.id})`;
  await (project.deleted_at === null ? unnamed.where('fence', '<', latest) : unnamed).execute();
}

/** Projects that an orchestrator died before it could prune, or in which a run has kept an old release until now. */
export async function projectsToPrune({ database }: Hosting): Promise<string[]> {
  const rows = await database.db
    .selectFrom('releases')
    .select('project_id')
    .distinct()
    .where(isUnnamedRelease)
    .execute();
  return rows.map(({ project_id }) => project_id);
}

/** Removes rows whose time has passed. */
export async function pruneExpired(hosting: Hosting): Promise<void> {
  const { database, config, runtime, publishing, logger } = hosting;
  const { db, fromNow } = database;
  await db.deleteFrom('idempotency_keys').where('created_at', '<', fromNow(-IDEMPOTENCY_MS)).execute();
  await db
    .deleteFrom('gateways')
    .where('seen_at', '<', fromNow(-config.silentGatewaySeconds * 1000))
    .where('seen_at', '<', fromNow(-LINGER_MS))
    .execute();
  await db
    .deleteFrom('slugs')
    .where('project_id', 'is', null)
    .where((eb) => eb.or([eb('freed_at', 'is', null), eb('freed_at', '<', fromNow(-publishing.slugHoldMs))]))
    .execute();

  const deleted = await db.selectFrom('projects').select('id').where('deleted_at', '<', fromNow(-LINGER_MS)).execute();
  for (const { id } of deleted) {
    try {
      await removeSnapshots(hosting, id);
      await hosting.databases.remove(id);
      await removeVolumes(database, runtime.volumes, id);
      // The row stays for as long as a retry may bring one of its keys.
      await db
        .deleteFrom('projects')
        .where('id', '=', id)
        .where(sql<boolean>`not exists (select 1 from idempotency_keys k where k.project_id = projects.id)`)
        .execute();
    } catch (error) {
      logger.warn({ err: error, project: id }, 'A deleted project is not gone yet, and will be tried again');
    }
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
