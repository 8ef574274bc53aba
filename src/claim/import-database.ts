import { ShiponceError } from '../errors/error.js';
import { admit, type ClaimRequest } from './admit.js';
import type { Outcome } from './outcome.js';
import type { Publishing } from './publishing.js';
import { builtPartOf } from './rerelease.js';

export const noSuchUpload = () =>
  new ShiponceError('not_found', 'That upload has been imported or replaced, or has expired. Upload the dump again.');

/** Puts an uploaded dump in place of the database, under the live release. A retry is answered even once the upload is gone. */
export function importDatabase(
  publishing: Publishing,
  { uploadId, isUploaded, ...request }: ClaimRequest & { uploadId: string; isUploaded: boolean },
): Promise<Outcome> {
  return admit(
    publishing,
    { ...request, options: { uploadId, restart: true } },
    {
      asked: ['import', uploadId],
      needsFreeClaim: true,
      intend(_tx, project, { live }) {
        if (!live?.release_id)
          throw new ShiponceError(
            'not_live',
            `"${project.name}" has no live app to give the data to. Publish it first.`,
          );
        if (!isUploaded) throw noSuchUpload();
        return { ...builtPartOf(live), kind: 'restore', slug: project.slug, rollback_of: live.id, data: uploadId };
      },
    },
  );
}
