import type { Accepted, Deployment, PreviewBody, PublishBody, RollbackBody } from '../../contract/deployments.js';
import { hasCode } from './api-error.js';
import type { Http } from './http.js';
import { projectPath } from './paths.js';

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

/** The requests that change what is live. Each returns the first answer, and follows nothing. */
export function claimRequests(http: Http) {
  async function ask(method: string, path: string, json: unknown, options: ActionOptions = {}): Promise<Answer> {
    const headers = { 'idempotency-key': options.idempotencyKey ?? newKey() };
    try {
      const request = { json, headers, signal: options.signal, repeatable: true };
      const { behind, alreadyLive, ...rest } = await http.json<Accepted>(method, path, request);
      if (behind) return { outcome: 'queued', behind, ...rest };
      return { outcome: alreadyLive ? 'already_live' : 'started', ...rest };
    } catch (error) {
      if (!hasCode(error, 'publish_in_progress') || !error.problem?.deploymentId) throw error;
      return {
        outcome: 'in_progress',
        deploymentId: error.problem.deploymentId,
        sameInputs: !!error.problem.sameInputs,
      };
    }
  }

  return {
    publish: (project: string, body: PublishBody, options?: ActionOptions) =>
      ask('POST', `${projectPath(project)}/publish`, body, options),
    preview: (project: string, body: PreviewBody, options?: ActionOptions) =>
      ask('POST', `${projectPath(project)}/previews`, body, options),
    rollback: (project: string, body: RollbackBody, options?: ActionOptions) =>
      ask('POST', `${projectPath(project)}/rollback`, body, options),
    rename: (project: string, body: { slug: string }, options?: ActionOptions) =>
      ask('POST', `${projectPath(project)}/rename`, body, options),
    unpublish: (project: string, options?: ActionOptions) =>
      ask('POST', `${projectPath(project)}/unpublish`, {}, options),
    delete: (project: string, body: { deleteVolume?: boolean }, options?: ActionOptions) =>
      ask('DELETE', projectPath(project) + (body.deleteVolume ? '?deleteVolume=true' : ''), undefined, options),
  };
}
