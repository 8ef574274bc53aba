export const snapshotCodes = {
  no_data: { status: 409, meaning: 'The project has no files or database of its own, so there is nothing to copy.' },
  snapshot_failed: { status: 500, meaning: 'No snapshot was taken, and no data changed. The message names the cause.' },
  snapshot_in_use: { status: 409, meaning: 'A restore that has not ended needs this snapshot. Wait for it.' },
  restore_failed: { status: 500, meaning: 'The data could not be put in place, and is as it was before.' },
};
