import { PREVIEW_MARK } from '../contract/names.js';
import type { Trust } from '../contract/release.js';
import { prepared } from '../database/prepared.js';
import { envOf } from '../projects/env.js';
import type { ProjectRef } from '../projects/rows.js';
import { reserveFreeSlug, slugFromName, withRandomSuffix } from '../projects/slugs.js';
import { markRouteChanged } from '../routing/changes.js';
import { admit, type ClaimRequest, inputsOf } from './admit.js';
import type { Intent } from './grant.js';
import type { Outcome } from './outcome.js';
import type { Publishing } from './publishing.js';

export interface PublishRequest extends ClaimRequest {
  /** Names the files: equal for equal files. */
  source: string;
  /** Omitted, the project keeps its slug, or gets a free one from its name. */
  slug?: string;
  trust: Trust;
  allowDroppedServices?: boolean;
}

const intentOf = ({ source, trust }: PublishRequest, slug: string, env: string | null): Intent => ({
  kind: 'publish',
  source,
  slug,
  env,
  trust,
  release_id: null,
  rollback_of: null,
});

export async function publish(publishing: Publishing, asked: PublishRequest): Promise<Outcome> {
  // An agent that means to change one file is apt to send only that one.
  const keepServices = (asked.startedBy?.via === 'agent' && !asked.allowDroppedServices) || undefined;
  const request = { ...asked, options: { ...asked.options, keepServices } };
  return (
    (await answerDuplicate(publishing, request)) ??
    admit(publishing, request, {
      asked: ['publish', request.source, request.slug],
      createsProject: true,
      async intend(tx, project, { running, next }) {
        const current = next?.slug ?? running?.slug ?? project.slug;
        return intentOf(
          request,
          request.slug ?? current ?? (await reserveFreeSlug(publishing, tx, project)),
          project.env,
        );
      },
    })
  );
}

const readRunning = prepared(({ db, now }, { accountId, project }: ProjectRef) =>
  db
    .selectFrom('projects as p')
    .innerJoin('deployments as d', 'd.id', 'p.claim_id')
    .select(['d.id', 'd.inputs', 'd.slug', 'p.env', 'p.next_id', 'p.heartbeat_at', now.as('now')])
    .where('p.account_id', '=', accountId)
    .where('p.name', '=', project),
);

/** Tells a loser so from one read, where the answer needs no write. It never grants anything. */
async function answerDuplicate(publishing: Publishing, request: PublishRequest): Promise<Outcome | undefined> {
  if (request.idempotencyKey) return undefined;
  const [running] = await readRunning(publishing.database, { accountId: request.accountId, project: request.project });
  if (!running?.slug || running.next_id) return undefined;
  if (running.now - (running.heartbeat_at ?? running.now) > publishing.leaseMs) return undefined;
  const sameInputs =
    running.inputs === inputsOf(publishing, intentOf(request, request.slug ?? running.slug, running.env));
  return sameInputs || request.ifBusy !== 'queue'
    ? { outcome: 'busy', deploymentId: running.id, sameInputs }
    : undefined;
}

export interface PreviewRequest extends PublishRequest {
  label: string;
  expiresInSeconds: number;
  copyData?: boolean;
}

/** A preview is a project of its own, so it shares no claim, env or volume with the live app. */
export function publishPreview(publishing: Publishing, request: PreviewRequest): Promise<Outcome> {
  const { copyData } = request;
  const options = { ...request.options, ...(copyData && { copyData, restart: true as const }) };
  return admit(
    publishing,
    { ...request, project: request.project + PREVIEW_MARK + request.label, options },
    {
      asked: ['preview', request.source, request.expiresInSeconds, ...(copyData ? ['copy'] : [])],
      createsProject: true,
      async intend(tx, project) {
        const expires_at = tx.fromNow(request.expiresInSeconds * 1000);
        await tx.db.updateTable('projects').set({ expires_at }).where('id', '=', project.id).execute();
        if (project.live_id) await markRouteChanged(tx, project.id);
        // Unreleased work is at an address that nobody can guess.
        const slug = project.slug ?? withRandomSuffix(slugFromName(project.name, publishing.reservedSlugs), 6);
        const env = await envOf(publishing.keyring, tx, project);
        return { ...intentOf(request, slug, env), data: copyData ? 'copy' : undefined };
      },
    },
  );
}
