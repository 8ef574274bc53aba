import { sql } from 'kysely';
import type { Queries } from '../database/database.js';
import type { DeploymentRow, ProjectRow } from '../database/tables/publishing.js';
import { finish } from './conclude.js';
import { logEnd } from './logs.js';
import type { Publishing } from './publishing.js';

const MAX_TRIES = 3;

export interface Seeker {
  /** Held by one living process at a time, so a claim under this name that is not `working` was its predecessor's. */
  owner: string;
  /** The deployments that this worker has in hand. */
  working: string[];
  /** Without a free build slot, it takes only what needs no build. */
  canBuild: boolean;
}

export interface PickedUp {
  project: ProjectRow;
  deployment: DeploymentRow;
  logPosition: number;
  /** By this process's monotonic clock, a moment no later than the first heartbeat. */
  renewedAt: number;
}

interface Candidate {
  id: string;
  account_id: string;
  claim_id: string;
  owner: string | null;
  builds: number;
  running: number;
}

class AtBuildLimit extends Error {}

/** Becomes the owner of one claim that has no living owner, if there is any. */
export async function pickUp(publishing: Publishing, seeker: Seeker): Promise<PickedUp | undefined> {
  for (const candidate of await listCandidates(publishing, seeker)) {
    // A dead owner's build already counted against the limit.
    const isNewBuild = candidate.builds === 1 && candidate.owner === null;
    const limit = isNewBuild ? (await publishing.limitsOf?.(candidate.account_id))?.parallelBuilds : null;
    if (limit && candidate.running >= limit) continue;
    try {
      const picked = await publishing.database.transaction((tx) => take(publishing, tx, seeker, candidate, limit));
      if (picked) return picked;
    } catch (error) {
      if (!(error instanceof AtBuildLimit)) throw error;
    }
  }
  return undefined;
}

const silentSince = ({ database, leaseMs }: Publishing) => database.fromNow(-leaseMs);

const isOwnerless = (publishing: Publishing, { owner }: Seeker) =>
  sql<boolean>`(owner is null or owner = ${owner} or heartbeat_at < ${silentSince(publishing)})`;

/** Whether a deployment makes a new release from its source, and so needs a build slot. */
const builds = (deployment: string) => {
  const column = (name: keyof DeploymentRow) => sql.ref(`${deployment}.${name}`);
  return sql`(${column('building_at')} is not null or (${column('source')} is not null and ${column('release_id')} is null))`;
};

const runningBuilds = (publishing: Publishing, accountId: unknown) => sql<number>`(
  select count(*) from projects r join deployments rd on rd.id = r.claim_id
  where r.claim_id is not null and r.account_id = ${accountId} and ${builds('rd')}
    and r.heartbeat_at >= ${silentSince(publishing)})`;

/** Each account's oldest claim. Slots go to the account with the fewest builds, and then to the one served longest ago. */
async function listCandidates(publishing: Publishing, seeker: Seeker): Promise<Candidate[]> {
  const { rows } = await sql<Candidate>`
    select w.*, ${runningBuilds(publishing, sql.ref('w.account_id'))} as running
    from (
      select p.id, p.account_id, p.claim_id, p.owner, d.created_at,
        case when ${builds('d')} then 1 else 0 end as builds,
        row_number() over (partition by p.account_id, ${builds('d')} order by d.created_at) as place
      from projects p cross join deployments d
      where p.claim_id is not null and d.id = p.claim_id and ${isOwnerless(publishing, seeker)}
        and p.claim_id not in (${sql.join(['', ...seeker.working])})
    ) w join accounts a on a.id = w.account_id
    where w.place = 1 and (w.builds = 0 or (${sql.lit(seeker.canBuild)} and a.suspended_at is null))
    order by w.builds, running, a.last_build_at, w.created_at`.execute(publishing.database.db);
  return rows;
}

async function take(
  publishing: Publishing,
  tx: Queries,
  seeker: Seeker,
  candidate: Candidate,
  limit?: number | null,
): Promise<PickedUp | undefined> {
  const renewedAt = performance.now();
  const project = await tx.db
    .updateTable('projects')
    .set((eb) => ({ owner: seeker.owner, heartbeat_at: tx.now, claim_fence: eb('claim_fence', '+', 1) }))
    .where('id', '=', candidate.id)
    .where('claim_id', '=', candidate.claim_id)
    .where(isOwnerless(publishing, seeker))
    .returningAll()
    .executeTakeFirst();
  if (!project) {
    // Another worker was first, and the account may have more that waits.
    publishing.database.signals.emit('work');
    return undefined;
  }

  if (candidate.builds) {
    // This also locks the account, so that simultaneous pick ups count each other.
    await tx.db.updateTable('accounts').set({ last_build_at: tx.now }).where('id', '=', project.account_id).execute();
    if (limit) {
      const { count } = await tx.db
        .selectNoFrom(runningBuilds(publishing, project.account_id).as('count'))
        .executeTakeFirstOrThrow();
      if (count > limit) throw new AtBuildLimit();
    }
  }

  const deployment = await tx.db
    .updateTable('deployments')
    .set((eb) => ({
      tries: eb('tries', '+', 1),
      status: sql`case when status <> 'queued' then status when ${builds('deployments')} then 'building' else 'releasing' end`,
      building_at: sql`coalesce(building_at, case when ${builds('deployments')} then ${tx.now} end)`,
      releasing_at: sql`coalesce(releasing_at, case when not ${builds('deployments')} then ${tx.now} end)`,
    }))
    .where('id', '=', candidate.claim_id)
    .returningAll()
    .executeTakeFirstOrThrow();
  tx.announce('deployment', deployment.id);

  if (deployment.tries > MAX_TRIES && project.live_id !== deployment.id) {
    const message = `The server stopped without warning during each of ${MAX_TRIES} tries. If the build uses up its memory, make the build smaller; then publish again.`;
    const error = { code: 'interrupted', message, stage: deployment.status };
    await finish(publishing, tx, project, deployment.id, { status: 'failed', error });
    return undefined;
  }
  return { project, deployment, renewedAt, logPosition: await logEnd(tx, deployment.id) };
}
