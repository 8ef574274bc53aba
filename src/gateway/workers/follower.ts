import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Config } from '../../config/config.js';
import type { Database } from '../../database/database.js';
import { messageOf } from '../../errors/error.js';
import { routeVersion } from '../../routing/changes.js';
import { loadChanges } from '../../routing/load.js';
import type { RouteChange } from '../../routing/route.js';
import type { RunningWorker } from './spawn.js';

export interface FollowerDeps {
  config: Config;
  database: Database;
  logger: Logger;
  /** Called when a follower's `state` has changed. */
  onProgress(): void;
}

/** How long a worker that does not answer keeps the others from switching. */
const STRAGGLER_MS = 500;

/** Every change up to `version` is in effect, and `draining` was read no earlier than that. */
export interface Progress {
  version: number;
  draining: string[];
}

/** Keeps the routes of a gateway's workers in step with the database, and with each other. */
export class Follower {
  readonly #workers = new Map<RunningWorker, Progress>();
  /** Every change up to this one has been sent to all the workers. */
  #sent = Number.POSITIVE_INFINITY;
  #readAt = Number.POSITIVE_INFINITY;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly deps: FollowerDeps) {}

  /** What holds for all workers. `readAt` is when the last complete reading began, by `performance.now()`. */
  state(): Progress & { readAt: number } {
    const all = [...this.#workers.values()];
    return {
      version: all.length === 0 ? 0 : Math.min(...all.map(({ version }) => version)),
      draining: [...new Set(all.flatMap(({ draining }) => draining))],
      readAt: this.#readAt,
    };
  }

  /** Gives a new worker all the routes, and from then on every change, until it ends. */
  async join(worker: RunningWorker): Promise<void> {
    const { config, database, onProgress } = this.deps;
    const version = await routeVersion(database);
    for await (const changes of loadChanges(database, config)) await worker.calls.apply(changes);
    await this.#inTurn(() => {
      this.#workers.set(worker, { version, draining: [] });
      void worker.ended.then(() => this.#workers.delete(worker)).then(onProgress);
      // What changed during the load goes to all again, which does the others no harm.
      this.#sent = Math.min(this.#sent, version);
      return this.#catchUp();
    });
    await this.readDraining(worker);
  }

  /** A worker takes its calls in order, so by this answer it has applied all that was sent before. */
  async readDraining(worker: RunningWorker): Promise<void> {
    const version = this.#sent;
    const draining = await worker.calls.apply([]);
    if (this.#workers.has(worker)) this.#workers.set(worker, { version, draining });
    this.deps.onProgress();
  }

  /** Follows changes until the abort. While the database is away, the workers keep the routes that they have. */
  async follow(signal: AbortSignal): Promise<void> {
    let failing = false;
    for await (const _ of this.deps.database.signals.watch('routes', { signal })) {
      try {
        await this.#inTurn(() => this.#catchUp());
        failing = false;
      } catch (error) {
        if (!failing && !signal.aborted) {
          this.deps.logger.warn({ cause: messageOf(error) }, 'The gateway cannot read routes, and serves those it has');
        }
        failing = true;
      }
    }
  }

  #inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.#turn.then(step);
    this.#turn = done.catch(() => {});
    return done;
  }

  async #catchUp(): Promise<void> {
    const { config, database } = this.deps;
    const startedAt = performance.now();
    const version = await routeVersion(database);
    if (version !== this.#sent) {
      for await (const changes of loadChanges(database, config, this.#sent)) await this.#switch(changes);
      this.#sent = version;
    }
    this.#readAt = startedAt;
    for (const [worker, progress] of this.#workers)
      if (progress.version !== version) this.readDraining(worker).catch(() => {});
  }

  /** No worker serves a new route until all have stopped serving the old one, so no visitor goes back a release. */
  async #switch(changes: RouteChange[]): Promise<void> {
    const workers = [...this.#workers.keys()];
    const toAll = (call: (worker: RunningWorker) => Promise<unknown>) =>
      Promise.race([Promise.allSettled(workers.map(call)), delay(STRAGGLER_MS, undefined, { ref: false })]);
    if (workers.length > 1) await toAll(({ calls }) => calls.hold(changes.map(({ projectId }) => projectId)));
    await toAll(({ calls }) => calls.apply(changes));
  }
}
