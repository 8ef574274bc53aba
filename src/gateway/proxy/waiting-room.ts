import type { Visit } from '../serving/visit.js';

const MAX_PER_PROJECT = 2000;
const MAX_IN_ALL = 10_000;
const RETRY_MS = 100;

/** Requests that wait for a project's app. Each is tried again when its route changes, and at short intervals. */
export class WaitingRoom {
  readonly #waiting = new Map<string, Visit[]>();
  #size = 0;
  #timer?: NodeJS.Timeout;

  constructor(private readonly retry: (visit: Visit, projectId: string) => void) {}

  get size(): number {
    return this.#size;
  }

  has(projectId: string): boolean {
    return this.#waiting.has(projectId);
  }

  /** Returns false if there is no room. */
  hold(visit: Visit, projectId: string): boolean {
    const visits = this.#waiting.get(projectId) ?? [];
    if (visits.length >= MAX_PER_PROJECT || this.#size >= MAX_IN_ALL) return false;
    visits.push(visit);
    this.#waiting.set(projectId, visits);
    this.#size++;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      for (const waitedFor of [...this.#waiting.keys()]) this.release(waitedFor);
    }, RETRY_MS).unref();
    return true;
  }

  release(projectId: string): void {
    const visits = this.#waiting.get(projectId);
    if (!visits) return;
    this.#waiting.delete(projectId);
    this.#size -= visits.length;
    for (const visit of visits) if (!visit.gone) this.retry(visit, projectId);
  }
}
