import { sql } from 'kysely';
import type { Command } from '../contract/release.js';
import { type Tenant, tenantOf } from '../data/files/writers.js';
import { readRestore } from '../data/snapshots/hold.js';
import { ownerOf } from '../data/volumes.js';
import type { Queries } from '../database/database.js';
import { lockAccount } from '../database/lock-account.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import { EVERY_RUN } from '../database/tables/runs.js';
import { LogFilter } from '../logs/filter.js';
import type { ReleasedService } from '../releases/release.js';
import { labelOf } from '../runtimes/commands.js';
import type { InstanceSpec } from '../runtimes/runtime.js';
import { type Deployed, specOf } from '../supervise/deployed.js';
import { workOfRun } from '../supervise/in-use.js';
import type { RunDeps } from './deps.js';

const LONGEST_LEASE_MS = 60_000;
const LONGEST_LABEL = 1000;

export const leaseMsOf = ({ publishing }: RunDeps) => Math.min(publishing.leaseMs, LONGEST_LEASE_MS);

/** A run whose row says that it is running, and what it is to do. */
export interface Started {
  id: string;
  spec: InstanceSpec;
  tenant: Tenant;
  /** Undefined for an image's own. */
  command: Command | undefined;
  /** `performance.now()` from before its lease was taken. A release command has the claim instead. */
  leasedAt?: number;
}

/** The columns that are set when a run starts. */
export function startColumns(
  tx: Queries,
  { runtime }: RunDeps,
  { deploymentId, release, env }: Deployed,
  service: ReleasedService,
  command: Command | undefined,
) {
  return {
    status: 'running',
    service: service.name,
    command: command ? new LogFilter(env).clean(labelOf(command)).slice(0, LONGEST_LABEL).toWellFormed() : null,
    deployment_id: deploymentId,
    release_id: release.id,
    volume_owner: ownerOf(service),
    scope: runtime.scope,
    started_at: tx.now,
  } as const;
}

/** For a run in the live release: the columns that start it under a lease, and what to execute once they are written. */
export function leasedStart(
  tx: Queries,
  deps: RunDeps,
  id: string,
  live: Deployed,
  service: ReleasedService,
  command: Command | undefined,
) {
  const started: Started = {
    id,
    spec: specOf(live, service, workOfRun(id)),
    tenant: tenantOf(live.projectId, live.release, service),
    command,
    leasedAt: performance.now(),
  };
  const columns = { ...startColumns(tx, deps, live, service, command), lease_until: tx.fromNow(leaseMsOf(deps)) };
  return { started, columns };
}

/** Whether a restore, or the deployment that has the claim, keeps the service's runs from starting. See `clearRuns`. */
export async function isBarred(tx: Queries, project: ProjectRow, service: ReleasedService): Promise<boolean> {
  if (await readRestore(tx, project.id)) return true;
  if (project.claim_id === null) return false;
  const barrier = await tx.db
    .selectFrom('run_barriers')
    .select('volume_owner')
    .where('project_id', '=', project.id)
    .where('deployment_id', '=', project.claim_id)
    .where('volume_owner', 'in', [EVERY_RUN, ownerOf(service)])
    .executeTakeFirst();
  return barrier !== undefined;
}

/** Release commands are not counted, as each is part of a deployment. The account stays locked for the caller's start. */
export async function isAtLimit(tx: Queries, accountId: string, limit: number | null | undefined): Promise<boolean> {
  if (!limit) return false;
  await lockAccount(tx, accountId);
  const { running } = await tx.db
    .selectFrom('runs')
    .innerJoin('projects', 'projects.id', 'runs.project_id')
    .select(sql<number>`count(*)`.as('running'))
    .where('status', '=', 'running')
    .where('kind', '<>', 'release')
    .where('account_id', '=', accountId)
    .executeTakeFirstOrThrow();
  return running >= limit;
}
