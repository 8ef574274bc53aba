import type { Deployment } from '../../contract/deployments.js';
import { operations } from '../../contract/operations/index.js';
import { type ActionOptions, type Answer, newKey } from './actions.js';
import { hasCode } from './api-error.js';
import { method } from './call.js';
import type { Http } from './http.js';
import { type StreamEvent, type WatchOptions, watch } from './watch.js';

/** What happens on the way to a result. `status` and `log` are always of the deployment with the caller's inputs. */
export type Progress =
  | StreamEvent
  /** The server's answer. `in_progress` without `sameInputs` means: waiting for that one, then asking again. */
  | { type: 'answer'; answer: Answer }
  /** Another deployment with the same inputs took over. Its status and log come next. */
  | { type: 'replaced'; deployment: Deployment };

export interface FollowOptions extends Pick<WatchOptions, 'poll'> {
  /** Aborting ends the following, never the build. */
  signal?: AbortSignal;
  onEvent?(event: Progress): void;
}

export interface Result {
  /**
   * How the caller's own inputs ended. `superseded` is no failure: other inputs took their place before they shipped.
   */
  outcome: 'succeeded' | 'already_live' | 'failed' | 'cancelled' | 'superseded';
  /** Whether these inputs went live, or already were. */
  shipped: boolean;
  deployment: Deployment;
  /** Whether someone else had started the deployment that was followed. */
  joined: boolean;
  /** A rollback's variables that differ from today's. */
  envDiffers?: string[];
}

/** Follows a deployment to its end, going on to its successor where that has the same inputs. */
export async function follow(http: Http, id: string, options: FollowOptions = {}): Promise<Result> {
  const read = method(http, operations['deployments.get']);
  let deployment = await watch(http, id, options);
  while (deployment.supersededBy) {
    const successor = await read(deployment.supersededBy, { signal: options.signal }).catch(unlessGone);
    if (successor?.inputs !== deployment.inputs) break;
    options.onEvent?.({ type: 'replaced', deployment: successor });
    deployment = await watch(http, successor.id, options);
  }
  const outcome = deployment.status as Result['outcome'];
  return { outcome, shipped: outcome === 'succeeded', deployment, joined: deployment.id !== id };
}

/** Asks for a change and follows it to its end, whoever wins the claim. */
export async function carryOut(
  http: Http,
  ask: (options: ActionOptions) => Promise<Answer>,
  { idempotencyKey = newKey(), ...options }: FollowOptions & ActionOptions = {},
): Promise<Result> {
  for (;;) {
    const answer = await ask({ idempotencyKey, signal: options.signal });
    options.onEvent?.({ type: 'answer', answer });
    if (answer.outcome !== 'in_progress') {
      const { deployment, envDiffers } = answer;
      if (answer.outcome === 'already_live') {
        return { outcome: 'already_live', shipped: true, deployment, joined: false, envDiffers };
      }
      return { ...(await follow(http, deployment.id, options)), envDiffers };
    }
    if (answer.sameInputs) return { ...(await follow(http, answer.deploymentId, options)), joined: true };
    await watch(http, answer.deploymentId, { ...options, onEvent: undefined }).catch(unlessGone);
  }
}

function unlessGone(error: unknown): undefined {
  if (!hasCode(error, 'not_found')) throw error;
}
