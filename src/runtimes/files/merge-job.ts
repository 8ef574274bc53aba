import { CODE, COMPANIONS, DATABASE, RECORDS } from './file-kinds.js';
import type { Seeds } from './kept-files.js';
import type { MergeJob, Step } from './merge.js';

export const mergeJob = (volumes: string, steps: Step[], seeds: Seeds, uid?: number): MergeJob => ({
  volumes,
  steps,
  seeds,
  uid,
  companions: COMPANIONS,
  code: CODE.source,
  data: `${DATABASE.source}|${RECORDS.source}`,
});
