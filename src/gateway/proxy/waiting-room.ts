import type { Visit } from '../serving/visit.js';

const MAX_PER_SERVICE = 2000;
const MAX_PER_PROJECT = 4000;
const MAX_IN_ALL = 10_000;
const RETRY_MS = 100;

interface Queue {
  visits: Visit[];
  byService: Map<string, number>;
}

/** Requests that wait for a service. Each is tried again when its project's route changes, and at short intervals. */
export class WaitingRoom {
  readonly #waiting = new Map<string, Queue>();
  #size = 0;
  #timer?: NodeJS.Timeout;

  constructor(private readonly retry: (visit: Visit, projectId: string) => void) {}

  get size(): number {
    return this.#size;
  }

  has(projectId: string, service: string): boolean {
    return this.#waiting.get(projectId)?.byService.has(service) ?? false;
  }

  /** Returns false if there is no room. */
  hold(visit: Visit, projectId: string, service: string): boolean {
    const queue: Queue = this.#waiting.get(projectId) ?? { visits: [], byService: new Map() };
    const count = queue.byService.get(service) ?? 0;
    if (count >= MAX_PER_SERVICE || queue.visits.length >= MAX_PER_PROJECT || this.#size >= MAX_IN_ALL) return false;
    queue.visits.push(visit);
    queue.byService.set(service, count + 1);
    this.#waiting.set(projectId, queue);
    this.#size++;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      for (const waitedFor of [...this.#waiting.keys()]) this.release(waitedFor);
    }, RETRY_MS).unref();
    return true;
  }

  release(projectId: string): void {
    const visits = this.#waiting.get(projectId)?.visits;
    if (!visits) return;
    this.#waiting.delete(projectId);
    this.#size -= visits.length;
    for (const visit of visits) if (!visit.gone) this.retry(visit, projectId);
  }
}
