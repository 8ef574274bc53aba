import type { Deployment } from '../contract/deployments.js';

/** What became of a request for the claim. None of these is a failure. */
export type Outcome =
  /** It has the claim or, with `behind`, gets it when that deployment ends. */
  | { outcome: 'accepted'; deployment: Deployment; behind?: string }
  /** These inputs are live and healthy, and nothing is running. */
  | { outcome: 'alreadyLive'; deployment: Deployment }
  /** Another deployment has the claim. Unless `sameInputs`, its success says nothing about these files. */
  | { outcome: 'busy'; deploymentId: string; sameInputs: boolean };
