import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Deployment, DeploymentEvent } from '../contract/deployments.js';
import { isFinal } from '../contract/statuses.js';
import { readDeployment } from '../projects/deployment-views.js';
import { readLog } from './logs.js';
import type { Publishing } from './publishing.js';

/** Follows deployments. Followers that one change wakes share one read, so a thousand cost little more than one. */
export class Following {
  readonly #publishing: Publishing;
  readonly #reads = new Map<string, Promise<unknown>>();

  constructor(publishing: Publishing) {
    this.#publishing = publishing;
  }

  /** The deployment once its status is final, or as it is when the signal aborts. */
  async wait(id: string, signal?: AbortSignal): Promise<Deployment> {
    for await (const _ of this.#publishing.database.signals.watch('deployment', { key: id, signal })) {
      const deployment = await this.#deployment(id);
      if (isFinal(deployment.status)) return deployment;
    }
    return this.#deployment(id);
  }

  /** Status changes and the log after a position, ending with the final status. */
  async *events(
    id: string,
    { after = 0, signal }: { after?: number; signal?: AbortSignal } = {},
  ): AsyncGenerator<DeploymentEvent & { position?: number }> {
    const { database } = this.#publishing;
    let position = after;
    let status: string | undefined;
    for await (const _ of database.signals.watch('deployment', { key: id, signal })) {
      // The status is read first: once it is final, the log that is read after it is whole.
      const deployment = await this.#deployment(id);
      const chunks = await this.#shared(`${id} ${position}`, () => readLog(database, id, position));
      const ended = isFinal(deployment.status);
      const changed = deployment.status !== status;
      // New lines belong to the status before, unless there was none or it was one in which nothing runs.
      const statusFirst = !ended && (status === undefined || status === 'queued');
      if (changed && statusFirst) yield { type: 'status', deployment };
      for (const chunk of chunks) yield { type: 'log', ...chunk };
      if (changed && !statusFirst) yield { type: 'status', deployment };
      if (ended) return;
      status = deployment.status;
      position = chunks.at(-1)?.position ?? position;
    }
  }

  #deployment(id: string): Promise<Deployment> {
    return this.#shared(id, () => readDeployment(this.#publishing.database, id, this.#publishing.urlOf));
  }

  /** Callers join only a read that has not begun, so none gets an answer older than its question. */
  #shared<T>(key: string, read: () => Promise<T>): Promise<T> {
    const waiting =
      (this.#reads.get(key) as Promise<T> | undefined) ??
      nextTurn().then(() => {
        this.#reads.delete(key);
        return read();
      });
    this.#reads.set(key, waiting);
    return waiting;
  }
}
