import type { DeploymentRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';
import { differingNames, envOf } from '../projects/env.js';
import { admit, type ClaimRequest } from './admit.js';
import type { Outcome } from './outcome.js';
import type { Publishing } from './publishing.js';

export const builtPartOf = ({ source, env, trust, release_id }: DeploymentRow) => ({ source, env, trust, release_id });

/** Makes an earlier deployment's release and env live again, under today's slug and with no build. */
export async function rollback(
  publishing: Publishing,
  request: ClaimRequest & { deploymentId: string },
): Promise<Outcome & { envDiffers: string[] }> {
  const { database, keyring } = publishing;

  const outcome = await admit(publishing, request, {
    asked: ['rollback', request.deploymentId],
    async intend(tx, project, { running, next }) {
      const target = await tx.db
        .selectFrom('deployments')
        .selectAll()
        .where('id', '=', request.deploymentId)
        .where('project_id', '=', project.id)
        .executeTakeFirst();
      if (!target)
        throw new ShiponceError(
          'not_found',
          `"${project.name}" has no deployment "${request.deploymentId}". Choose one from this project's own history.`,
        );
      if (target.status !== 'succeeded' || target.release_id === null) {
        const reason = target.status === 'succeeded' ? 'has no release that is still kept' : `is ${target.status}`;
        throw new ShiponceError(
          'release_unavailable',
          `Deployment ${target.id} ${reason}. Choose a restorable one from the history, or publish its files again.`,
        );
      }
      const slug = next?.slug ?? running?.slug ?? project.slug;
      return { ...builtPartOf(target), kind: 'rollback', slug, rollback_of: target.id };
    },
  });
  // By the target, as a retry is answered even after the project has been deleted.
  const project = await database.db
    .selectFrom('deployments as d')
    .innerJoin('projects as p', 'p.id', 'd.project_id')
    .select(['d.env as target', 'p.env', 'p.parent_id'])
    .where('d.id', '=', request.deploymentId)
    .executeTakeFirst();
  const envDiffers = project ? differingNames(keyring, project.target, await envOf(keyring, database, project)) : [];
  return { ...outcome, envDiffers };
}

/** Releases what is live again, under another slug if one is given. */
export function rerelease(publishing: Publishing, request: ClaimRequest & { slug?: string }): Promise<Outcome> {
  return admit(publishing, request, {
    asked: ['rename', request.slug],
    needsFreeClaim: true,
    intend(_tx, project, { live }) {
      if (!live?.release_id) {
        throw new ShiponceError(
          'not_live',
          `"${project.name}" has no live app. Publish it with the slug that you want.`,
        );
      }
      if (request.slug) return { ...builtPartOf(live), kind: 'rename', slug: request.slug, rollback_of: null };
      return { ...builtPartOf(live), kind: 'rollback', slug: project.slug, rollback_of: live.id };
    },
  });
}
