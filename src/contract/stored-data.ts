import type { StoredData } from './projects.js';

/** Such as `the files of "shop" (uploads/)`. */
export const describeData = (data: StoredData[]) =>
  data.map(({ project, kind, description }) => `the ${kind} of "${project}" (${description})`).join(', ');
