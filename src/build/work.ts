import type { Claim } from '../claim/claim.js';
import type { Work } from '../runtimes/runtime.js';

/** Work under a claim is named for it, so that it is known for a leftover once the claim has passed on. */
export const workOf = ({ deploymentId, fence, projectId, slug, trust, env }: Claim<string>, suffix: string): Work => ({
  name: `${deploymentId}-${fence}-${suffix}`,
  projectId,
  title: slug ?? '',
  trust,
  env,
});
