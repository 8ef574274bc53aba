import type { Route, Target } from '../../routing/route.js';
import { type Answered, addFailed } from '../../watch/answers.js';
import type { Visit } from './visit.js';

/** Long enough that a secret in a path is still whole when it is masked. */
const HELD_PATH = 2000;
/** It answers a request that the server does not understand, which any visitor can send. */
const NOT_IMPLEMENTED = 501;

/** The last step of a request. A worker counts its answers here until the main thread collects them. */
export class Recorder {
  /** By the first digit of their status. */
  #responses = [0, 0, 0, 0, 0, 0];
  readonly #byTarget = new Map<Target, Answered>();

  record(visit: Visit, status: number): void {
    const digit = Math.trunc(status / 100);
    this.#responses[digit] = (this.#responses[digit] ?? 0) + 1;
    const { route, servedBy } = visit;
    if (!route || servedBy?.type !== 'server') return;

    const answered = this.#byTarget.get(servedBy) ?? this.#begin(route, servedBy);
    answered.requests++;
    if (digit !== 5 || status === NOT_IMPLEMENTED) return;
    const path = visit.target.slice(0, HELD_PATH).replace(/\?.*/s, '');
    addFailed(answered.failed, { method: visit.request.method?.slice(0, 20) ?? '', path, status, count: 1 });
  }

  /** What has been answered since the last call. */
  collect(): { responses: number[]; answered: Answered[] } {
    const collected = { responses: this.#responses, answered: [...this.#byTarget.values()] };
    this.#responses = [0, 0, 0, 0, 0, 0];
    this.#byTarget.clear();
    return collected;
  }

  #begin({ projectId, deploymentId }: Route, target: Target): Answered {
    const answered = { projectId, deploymentId, service: target.service, requests: 0, failed: [] };
    this.#byTarget.set(target, answered);
    return answered;
  }
}
