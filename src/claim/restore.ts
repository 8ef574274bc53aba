import type { ProjectRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';
import { admit, type ClaimRequest } from './admit.js';
import type { Outcome } from './outcome.js';
import type { Publishing } from './publishing.js';
import { builtPartOf } from './rerelease.js';

export const noSuchSnapshot = ({ name }: ProjectRow, id: string) =>
  new ShiponceError('not_found', `"${name}" has no snapshot "${id}". List its snapshots to see those that are kept.`);

/** Puts a snapshot's data back, under the live release or under the one that was live when it was taken. */
export function restore(
  publishing: Publishing,
  { snapshotId, withRelease, ...request }: ClaimRequest & { snapshotId: string; withRelease?: boolean },
): Promise<Outcome> {
  return admit(
    publishing,
    { ...request, options: { snapshotId, restart: true } },
    {
      asked: ['restore', snapshotId, withRelease ?? false],
      needsFreeClaim: true,
      async intend({ db }, project, { live }) {
        const snapshot = await db
          .selectFrom('snapshots')
          .select('live_id')
          .where('id', '=', snapshotId)
          .where('project_id', '=', project.id)
          .executeTakeFirst();
        if (!snapshot) throw noSuchSnapshot(project, snapshotId);
        const target = withRelease
          ? await db.selectFrom('deployments').selectAll().where('id', '=', snapshot.live_id).executeTakeFirst()
          : live;
        if (target?.release_id)
          return {
            ...builtPartOf(target),
            kind: 'restore',
            slug: project.slug,
            rollback_of: target.id,
            data: snapshotId,
          };
        throw withRelease
          ? new ShiponceError(
              'release_unavailable',
              'The release that was live at this snapshot is not kept. Restore the data alone, or publish those files first.',
            )
          : new ShiponceError(
              'not_live',
              `"${project.name}" has no live app to give the data to. Restore it with its release, or publish first.`,
            );
      },
    },
  );
}
