import type { Deployment } from '../contract/deployments.js';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { DeploymentRow, ProjectRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';
import { lockOrCreate } from '../projects/create.js';
import { toDeployment } from '../projects/deployment-views.js';
import { openEnv } from '../projects/env.js';
import { type Held, lockExisting, type ProjectRef, readHeld } from '../projects/rows.js';
import { reserveSlug } from '../projects/slugs.js';
import { followsTags } from '../releases/release.js';
import type { DeploymentOptions } from './claim.js';
import { conclude } from './conclude.js';
import { grantClaim, type IntentWithData, insertDeployment } from './grant.js';
import { recall, remember } from './idempotency.js';
import type { Outcome } from './outcome.js';
import type { Publishing } from './publishing.js';

/** What every request for the claim may say. */
export interface ClaimRequest extends ProjectRef {
  /** With `queue`, inputs that differ from the running ones go next. */
  ifBusy?: 'reject' | 'queue';
  /** Deploy even if these inputs are live. */
  force?: boolean;
  allowDataLoss?: boolean;
  /** One for each user action, repeated by its retries. */
  idempotencyKey?: string;
  startedBy?: Deployment['startedBy'];
  options?: DeploymentOptions;
}

interface Change {
  /** What was asked for, to tell a retry from a reused key. */
  asked: unknown[];
  createsProject?: boolean;
  /** Set where the files are today's, and so older than those of any publish that holds the claim, dead owner or not. */
  needsFreeClaim?: boolean;
  /** Runs under the project's lock, so "newer" means later to get it. */
  intend(tx: Queries, project: ProjectRow, held: Held): IntentWithData | Promise<IntentWithData>;
}

export function inputsOf(
  { keyring }: Publishing,
  { kind, source, slug, env, data }: Pick<IntentWithData, 'kind' | 'source' | 'slug' | 'env' | 'data'>,
): string {
  return keyring.digest([source ?? { kind }, slug, openEnv(keyring, env), ...(data ? [data] : [])]);
}

/** Rolls a retry's transaction back, which may have made a deleted project again. */
class Repeated extends Error {
  constructor(readonly answer: Outcome) {
    super();
  }
}

/** The one way to the claim, for every change to what is live. */
export async function admit(publishing: Publishing, request: ClaimRequest, change: Change): Promise<Outcome> {
  const { database, keyring } = publishing;
  const limits = await publishing.limitsOf?.(request.accountId);
  const keyed = request.idempotencyKey && {
    key: request.idempotencyKey,
    request: keyring.digest([
      ...change.asked,
      request.ifBusy ?? 'reject',
      request.force ?? false,
      ...(request.allowDataLoss ? [true] : []),
    ]),
  };
  const admitted = database.transaction(async (tx) => {
    const project = await (change.createsProject
      ? lockOrCreate(tx, request, limits?.projects)
      : lockExisting(tx, request));
    const earlier = keyed && (await recall(publishing, tx, request, keyed));
    if (earlier) throw new Repeated(earlier);
    const held = await readHeld(tx, project);
    const intent = await change.intend(tx, project, held);
    const outcome: Outcome =
      change.needsFreeClaim && held.running
        ? {
            outcome: 'busy',
            deploymentId: held.running.id,
            sameInputs: held.running.inputs === inputsOf(publishing, intent) && restartsAsAsked(held.running, request),
          }
        : await decide(publishing, tx, request, project, held, intent);
    if (keyed) await remember(tx, project, keyed, outcome);
    return outcome;
  });
  return admitted.catch(async (error) => {
    if (error instanceof Repeated) return error.answer;
    // A retry gets its first answer even where a new request is refused, as it is once the project has been deleted.
    const earlier = keyed && error instanceof ShiponceError && (await recall(publishing, database, request, keyed));
    if (earlier) return earlier;
    throw error;
  });
}

/** A restart is done by no other deployment than a restart of the same services, whatever its inputs. */
const restartsAsAsked = (row: DeploymentRow, { options }: ClaimRequest) =>
  !options?.restart || (JSON.parse(row.options) as DeploymentOptions).restart === options.restart;

async function decide(
  publishing: Publishing,
  tx: Queries,
  request: ClaimRequest,
  project: ProjectRow,
  { running, next, live }: Held,
  { data, ...intent }: IntentWithData,
): Promise<Outcome> {
  const id = newId('d');
  const number = project.last_number + 1;
  const inputs = inputsOf(publishing, { ...intent, data });
  const view = (row: DeploymentRow) => toDeployment(row, project, publishing.urlOf);
  // A rollback names one build, and two builds of the same inputs can differ.
  const matches = (row: DeploymentRow) =>
    row.inputs === inputs && (!intent.release_id || row.release_id === intent.release_id);
  const supersede = (row: DeploymentRow, by: string) =>
    conclude(publishing, tx, project, row.id, { status: 'superseded', by });

  async function record(): Promise<Deployment> {
    if (intent.slug) await reserveSlug(publishing, tx, project, intent.slug);
    const started_by = request.startedBy ? JSON.stringify(request.startedBy) : null;
    const options = JSON.stringify({
      ...request.options,
      force: request.force || undefined,
      allowDataLoss: request.allowDataLoss || undefined,
    });
    const [row] = await insertDeployment(tx, {
      ...intent,
      id,
      number,
      inputs,
      started_by,
      options,
      project_id: project.id,
    });
    return view(row as DeploymentRow);
  }

  const isWantedAnyway = request.force || request.options?.restart;
  if (!running && live && matches(live) && !isWantedAnyway && ((await publishing.isHealthy?.(tx, live.id)) ?? true)) {
    // Only a pull can tell whether a tag has moved.
    if (intent.kind !== 'publish' || !(await followsTags(tx, live.release_id)))
      return { outcome: 'alreadyLive', deployment: view(live) };
  }

  const [won] = await grantClaim(tx, {
    projectId: project.id,
    deploymentId: id,
    number,
    slug: project.slug ?? intent.slug,
    leaseMs: Math.round(publishing.leaseMs),
  });
  if (won) {
    const deployment = await record();
    for (const dead of [running, next]) if (dead) await supersede(dead, id);
    tx.announce('work');
    return { outcome: 'accepted', deployment };
  }

  if (!running) throw new Error(`The claim of project ${project.id} names no deployment.`);
  const busy = { outcome: 'busy', deploymentId: running.id, sameInputs: matches(running) } as const;
  if (request.ifBusy !== 'queue' || running.kind === 'delete') return busy;

  const updateProject = tx.db.updateTable('projects').where('id', '=', project.id);
  if (busy.sameInputs) {
    // The user went back to the running files, so the follow-up is no longer wanted.
    if (next) {
      await updateProject.set({ next_id: null }).execute();
      await supersede(next, running.id);
    }
    return busy;
  }
  if (next && matches(next)) return { outcome: 'accepted', deployment: view(next), behind: running.id };

  await updateProject.set({ next_id: id, last_number: number }).execute();
  const deployment = await record();
  if (next) await supersede(next, id);
  return { outcome: 'accepted', deployment, behind: running.id };
}
