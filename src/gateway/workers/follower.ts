import type { Logger } from 'pino';
import type { Config } from '../../config/config.js';
import type { Database } from '../../database/database.js';
import { messageOf } from '../../errors/error.js';
import { routeVersion } from '../../routing/changes.js';
import { loadChanges } from '../../routing/load.js';
import type { RunningWorker } from './spawn.js';

export interface FollowerDeps {
  config: Config;
  database: Database;
  logger: Logger;
  /** Called when a follower's `state` has changed. */
  onProgress(): void;
}

/** Keeps one worker's routes in step with the database. */
export class Follower {
  /** Every change up to `version` is in effect, and `draining` was read no earlier than that. */
  state: { version?: number; draining: string[] } = { draining: [] };

  /** When its last complete reading of the routes began, by `performance.now()`. Unset until the first is done. */
  readAt?: number;

  constructor(
    private readonly worker: RunningWorker,
    private readonly deps: FollowerDeps,
  ) {}

  /** The first call loads all routes. */
  async catchUp(): Promise<void> {
    const { config, database } = this.deps;
    const startedAt = performance.now();
    const version = await routeVersion(database);
    if (version !== this.state.version) {
      for await (const changes of loadChanges(database, config, this.state.version)) {
        await this.worker.calls.apply(changes);
      }
      await this.readDraining(version);
    }
    this.readAt = startedAt;
  }

  async readDraining(version?: number): Promise<void> {
    const draining = await this.worker.calls.apply([]);
    this.state = { version: version ?? this.state.version, draining };
    this.deps.onProgress();
  }

  /** Follows changes until the worker ends. While the database is away, the worker keeps the routes that it has. */
  async follow(): Promise<void> {
    const ended = new AbortController();
    void this.worker.ended.then(() => ended.abort());
    let failing = false;
    for await (const _ of this.deps.database.signals.watch('routes', { signal: ended.signal })) {
      try {
        await this.catchUp();
        failing = false;
      } catch (error) {
        if (!failing && !ended.signal.aborted) {
          this.deps.logger.warn({ cause: messageOf(error) }, 'The gateway cannot read routes, and serves those it has');
        }
        failing = true;
      }
    }
  }
}
