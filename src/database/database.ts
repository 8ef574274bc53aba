import type { Kysely, RawBuilder } from 'kysely';
import { messageOf } from '../errors/error.js';
import type { Signals, Topic } from './signals.js';
import type { Tables } from './tables.js';

/** The database, or one transaction in it. */
export interface Queries {
  readonly db: Kysely<Tables>;
  /** The database's clock, in milliseconds since 1970. No process's own clock decides anything. */
  readonly now: RawBuilder<number>;
  /** That clock, some milliseconds on, or back if they are negative. */
  fromNow(ms: number): RawBuilder<number>;
  /** Wakes the topic's watchers in every process. In a transaction, only once it has committed. */
  announce(topic: Topic, key?: string): void;
}

export interface Database extends Queries {
  readonly dialect: 'sqlite' | 'postgres';
  readonly signals: Signals;
  /** SQLite has one connection: inside `work`, query only through its argument, and wait for nothing else. */
  transaction<T>(work: (tx: Queries) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** What differs between the two databases. */
export interface Connection {
  readonly db: Kysely<Tables>;
  readonly now: RawBuilder<number>;
  /** Tells other processes, at best effort. */
  broadcast(topic: Topic, key?: string): void;
  close(): Promise<void>;
}

/** The database did not answer. A write that fails so may still have committed. */
export class DatabaseAway extends Error {
  override readonly name = 'DatabaseAway';

  constructor(cause: Error) {
    super(`The database does not answer: ${messageOf(cause)}`, { cause });
  }
}
