import type { Route, ServerTarget } from '../../routing/route.js';
import { Pool } from './pool.js';
import { Suspicion } from './suspicion.js';

const MAX_REPORT_MS = 15_000;

interface Events {
  /** It was out of the routes, and its last request has ended. */
  drained(instance: Instance): void;
  keepAwake(projectId: string): void;
  suspect(instance: string): void;
}

/** A running app as one worker sees it: where it listens, and what is open to it. */
export class Instance {
  /** Whether it is out of the routes. */
  retired = false;
  readonly suspicion = new Suspicion(() => this.retired || this.events.suspect(this.name));
  #pools: Pool[] = [];
  #turn = 0;
  #open = 0;
  readonly #streams = new Set<() => void>();
  #streamsEnded = false;
  #streamDeadline?: NodeJS.Timeout;
  #used = false;
  #reportTimer?: NodeJS.Timeout;

  constructor(
    readonly name: string,
    public route: Route,
    public target: ServerTarget,
    private readonly events: Events,
  ) {}

  /** Puts it in the routes, or back in them. */
  follow(route: Route, target: ServerTarget, drainMs: number): void {
    if (route.sleepAfterSeconds !== this.route.sleepAfterSeconds) this.#stopReporting();
    this.route = route;
    this.target = target;
    this.retired = this.#streamsEnded = false;
    clearTimeout(this.#streamDeadline);
    const before = this.#pools;
    this.#pools = target.addresses.map((at) => before.find((pool) => pool.address === at) ?? new Pool(at));
    for (const pool of before) if (!this.#pools.includes(pool)) pool.abandon(drainMs);
    if (this.#open > 0) this.#noteUse();
  }

  retire(drainMs: number): void {
    this.retired = true;
    for (const pool of this.#pools.splice(0)) pool.close();
    this.#stopReporting();
    if (this.#open === 0) this.events.drained(this);
    else this.#streamDeadline = setTimeout(() => this.endStreams(), drainMs).unref();
  }

  /** The next address in turn, passing over those that failed lately unless all did. */
  pick(): Pool | undefined {
    const pools = this.#pools;
    if (pools.length <= 1) return pools[0];
    const sound = pools.filter((pool) => !pool.shunned);
    const choices = sound.length > 0 ? sound : pools;
    return choices[this.#turn++ % choices.length];
  }

  get hasSoundAddress(): boolean {
    return this.#pools.some((pool) => !pool.shunned);
  }

  enter(): void {
    this.#open++;
    this.#noteUse();
  }

  leave(): void {
    this.#used = true;
    if (--this.#open > 0 || !this.retired) return;
    clearTimeout(this.#streamDeadline);
    this.events.drained(this);
  }

  /** Registers the way to end a WebSocket or event stream, until the returned function is called. */
  addStream(end: () => void): () => void {
    if (this.#streamsEnded) setImmediate(end);
    this.#streams.add(end);
    return () => this.#streams.delete(end);
  }

  /** Ends its streams, and any that requests in flight still turn into. */
  endStreams(): void {
    this.#streamsEnded = true;
    for (const end of this.#streams) end();
  }

  /** Reports the first request at once, then once a period for as long as requests come or stay open. */
  #noteUse(): void {
    const { sleepAfterSeconds, projectId } = this.route;
    if (sleepAfterSeconds === null || this.#reportTimer) return;
    this.events.keepAwake(projectId);
    this.#used = false;
    const again = () => {
      this.#reportTimer = undefined;
      if (this.#used || this.#open > 0) this.#noteUse();
    };
    this.#reportTimer = setTimeout(again, Math.min(sleepAfterSeconds * 250, MAX_REPORT_MS)).unref();
  }

  #stopReporting(): void {
    clearTimeout(this.#reportTimer);
    this.#reportTimer = undefined;
  }
}
