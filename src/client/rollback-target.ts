import type { Deployment } from '../contract/deployments.js';
import { ApiError } from './api-error.js';
import type { Http } from './http.js';
import { type Abortable, deploymentRequests } from './resources.js';

/**
 * The version before the live one: the newest kept publish, older than the live one's own, with other inputs. So a
 * second rollback goes further back, and never returns to the version that the first one left.
 */
export async function rollbackTarget(http: Http, project: string, { signal }: Abortable = {}): Promise<Deployment> {
  let live: Deployment | undefined;
  let origin: string | null = null;
  let offline: Deployment | undefined;
  let cursor: string | undefined;
  do {
    const page = await deploymentRequests(http).list(project, { limit: 200, cursor, signal });
    for (const deployment of page.deployments) {
      if (deployment.live) {
        live = deployment;
        origin = deployment.rollbackOf;
      } else if (!live) {
        if (deployment.restorable) offline ??= deployment;
      } else if (origin) {
        if (deployment.id === origin) origin = deployment.rollbackOf;
      } else if (deployment.restorable && !deployment.rollbackOf && differs(deployment, live)) return deployment;
      else origin = deployment.status === 'succeeded' ? deployment.rollbackOf : null;
    }
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  if (offline && !live) return offline;
  const message = `${project} has no earlier version to go back to. Name a deployment from its history, or publish the files you want.`;
  throw new ApiError('release_unavailable', message);
}

/** A rename changes the inputs but not the version. */
const differs = (earlier: Deployment, live: Deployment) =>
  earlier.slug === live.slug ? earlier.inputs !== live.inputs : earlier.source !== live.source;
