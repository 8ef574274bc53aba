import type { ProjectRow } from '../database/tables/publishing.js';
import { ShiponceError } from '../errors/error.js';
import { refuseToEraseData } from '../projects/stored-data.js';
import { admit, type ClaimRequest } from './admit.js';
import type { Intent } from './grant.js';
import type { Outcome } from './outcome.js';
import type { Publishing } from './publishing.js';

const offline = (kind: 'unpublish' | 'delete', { slug }: ProjectRow): Intent => ({
  kind,
  slug,
  source: null,
  env: null,
  trust: 'tenant',
  release_id: null,
  rollback_of: null,
});

/** Stops serving the app. Its slug, env, volume and history stay, and a rollback brings it back. */
export function unpublish(publishing: Publishing, request: ClaimRequest): Promise<Outcome> {
  return admit(
    publishing,
    { ...request, ifBusy: 'reject' },
    { asked: ['unpublish'], intend: (_tx, project) => offline('unpublish', project) },
  );
}

export interface DeleteRequest extends ClaimRequest {
  deleteVolume?: boolean;
  /** For a preview: delete it only if it has not been given more time since this expiry was read. */
  ifExpiresAt?: number;
}

export function deleteProject(publishing: Publishing, request: DeleteRequest): Promise<Outcome> {
  return admit(
    publishing,
    { ...request, ifBusy: 'reject', options: { deleteVolume: request.deleteVolume } },
    {
      asked: ['delete', request.deleteVolume],
      async intend(tx, project) {
        if (request.ifExpiresAt !== undefined && project.expires_at !== request.ifExpiresAt) {
          throw new ShiponceError('not_found', `"${project.name}" has not expired.`);
        }
        if (!request.deleteVolume) await refuseToEraseData(tx, project.id);
        return offline('delete', project);
      },
    },
  );
}
