export type Topic =
  /** A claim waits for a worker. */
  | 'work'
  /** The deployment with this id may have lost its claim. */
  | 'claim'
  /** The status or log of the deployment with this id changed. */
  | 'deployment'
  /** `route_changes` has news. */
  | 'routes'
  /** A row of `gateways` changed. */
  | 'gateways'
  /** An instance is due to start, or is no longer needed. */
  | 'instances'
  /** A run was queued or has ended, so one may be able to start. */
  | 'runs'
  /** The run with this id started, ended or is asked to stop. */
  | 'run'
  | 'outbox'
  | 'certificates';

/** Signals can be lost, so no watcher sleeps longer than this unless it asks to. */
const POLL_MS = 1000;

export interface WatchOptions {
  key?: string;
  signal?: AbortSignal;
  pollMs?: number;
}

/** Hints that rows changed. They carry no data: a watcher reads the database again. */
export class Signals {
  readonly #listeners = new Map<string, Set<() => void>>();

  /** Calls back at each signal, until the returned function is called. */
  on(topic: Topic, listener: () => void, key?: string): () => void {
    const channel = channelOf(topic, key);
    const listeners = this.#listeners.get(channel) ?? new Set();
    this.#listeners.set(channel, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(channel);
    };
  }

  /** Yields at once, then after each signal or poll, until the abort. A signal during the loop's body is not missed. */
  async *watch(topic: Topic, { key, signal, pollMs = POLL_MS }: WatchOptions = {}): AsyncGenerator<void> {
    let wake = () => {};
    const listener = () => wake();
    const off = this.on(topic, listener, key);
    signal?.addEventListener('abort', listener);
    try {
      while (!signal?.aborted) {
        const woken = new Promise<void>((resolve) => {
          wake = resolve;
        });
        yield;
        const poll = setTimeout(wake, pollMs);
        await woken;
        clearTimeout(poll);
      }
    } finally {
      off();
      signal?.removeEventListener('abort', listener);
    }
  }

  /** Wakes watchers in this process alone. */
  emit(topic: Topic, key?: string): void {
    for (const listener of this.#listeners.get(channelOf(topic, key)) ?? []) listener();
  }

  /** For when anything may have changed. */
  emitAll(): void {
    for (const listeners of this.#listeners.values()) for (const listener of listeners) listener();
  }
}

const channelOf = (topic: Topic, key?: string) => (key === undefined ? topic : `${topic} ${key}`);
