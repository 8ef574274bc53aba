import type { Deployment } from '../../contract/deployments.js';
import { ApiError } from './api-error.js';
import type { Abortable } from './call.js';
import { history } from './history.js';
import type { Http } from './http.js';

/**
 * The version before the live one, or the last that was live if none is. A rollback counts as a return to its target's
 * place in history, so a second one goes further back and never to the version that the first one left.
 */
export async function rollbackTarget(http: Http, project: string, options: Abortable = {}): Promise<Deployment> {
  let later: Deployment | undefined;
  let leftLiveVersion = false;
  for await (const deployment of history(http, project, options)) {
    if (deployment.status !== 'succeeded' && !deployment.live) continue;
    if (later?.rollbackOf && later.rollbackOf !== deployment.id) continue;
    leftLiveVersion ||= later ? !sameVersion(later, deployment) : !deployment.live;
    if (leftLiveVersion && deployment.restorable) return deployment;
    later = deployment;
  }
  const message = `"${project}" has no earlier version to go back to. Name a deployment from its history, or publish the files you want.`;
  throw new ApiError('release_unavailable', message);
}

/** A new slug changes the inputs but not the version. */
const sameVersion = (later: Deployment, earlier: Deployment) =>
  later.rollbackOf === earlier.id ||
  later.inputs === earlier.inputs ||
  (later.slug !== earlier.slug && later.source === earlier.source);
