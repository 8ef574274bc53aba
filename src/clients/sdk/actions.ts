import type { Accepted, Deployment } from '../../contract/deployments.js';
import type { Operation } from '../../contract/operation.js';
import { hasCode } from './api-error.js';
import { requestOf } from './call.js';
import type { Http } from './http.js';

/** The server's first answer to anything that takes the claim. "Already publishing" is one of them, not an error. */
export type Answer =
  | { outcome: 'started' | 'already_live'; deployment: Deployment; envDiffers?: string[] }
  | { outcome: 'queued'; deployment: Deployment; behind: string; envDiffers?: string[] }
  | { outcome: 'in_progress'; deploymentId: string; sameInputs: boolean };

export interface ActionOptions {
  signal?: AbortSignal;
  /** Names the user's action, so that repeating it is harmless. Default: a new key for each call. */
  idempotencyKey?: string;
}

// Not crypto.randomUUID: pages served over plain HTTP lack it, and Node loads all of WebCrypto for it.
export const newKey = () => [Date.now(), Math.random(), Math.random()].map((part) => part.toString(36)).join('-');

/** A call of an operation that takes the claim. `input` is its body, or else its query. */
export interface Change {
  operation: Operation;
  parameters: unknown[];
  input: object | undefined;
}

/** Asks for a change of what is live. It gives the first answer, and follows nothing. */
export async function ask(
  http: Http,
  { operation, parameters, input }: Change,
  { signal, idempotencyKey = newKey() }: ActionOptions = {},
): Promise<Answer> {
  const [path, request] = requestOf(operation, [...parameters, input]);
  const headers = { 'idempotency-key': idempotencyKey };
  try {
    const { behind, alreadyLive, ...rest } = await http.json<Accepted>(operation.method, path, {
      ...request,
      headers,
      signal,
    });
    if (behind) return { outcome: 'queued', behind, ...rest };
    return { outcome: alreadyLive ? 'already_live' : 'started', ...rest };
  } catch (error) {
    if (!hasCode(error, 'publish_in_progress') || !error.problem?.deploymentId) throw error;
    return { outcome: 'in_progress', deploymentId: error.problem.deploymentId, sameInputs: !!error.problem.sameInputs };
  }
}
