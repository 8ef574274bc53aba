import type { Claim } from '../claim/claim.js';
import { noSuchUpload } from '../claim/import-database.js';
import { holdingData, readRestore } from '../data/snapshots/hold.js';
import type { Hosting } from '../supervise/hosting.js';
import type { Retirement } from '../supervise/retirement.js';
import { replaceWith } from './replace-data.js';

/** Swaps an uploaded database in as a restore does: with the app stopped, after a snapshot, and undone unless promoted. */
export function putUploadInPlace(hosting: Hosting, retirement: Retirement, claim: Claim<string>, uploadId: string) {
  const { projectId, signal } = claim;
  return holdingData(hosting, projectId, signal, async (hold) => {
    const staged = await hosting.databases.staged(projectId, uploadId);
    // Otherwise an earlier try got as far as the swap.
    if (!staged && !(await readRestore(hosting.database, projectId))?.undo_id) throw noSuchUpload();
    claim.log('Replacing the database with the uploaded dump.\n');
    await replaceWith(hosting, retirement, claim, hold, async () => staged?.commit());
  });
}
