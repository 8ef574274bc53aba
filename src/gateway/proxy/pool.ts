import { Connection } from './connection.js';

const SHUN_MS = 5000;
const MAX_IDLE = 256;
/** How long an app must be seen to keep an idle connection before it is relied on to. */
const PROOF_MS = 1000;
/** How long a connection may have been idle and still carry a request that cannot be repeated. */
const FRESH_MS = 100;

/** The connections to one address of an instance. */
export class Pool {
  readonly #idle: Connection[] = [];
  readonly #all = new Set<Connection>();
  #shunnedUntil = 0;
  #closed = false;
  /** Whether the app keeps idle connections open: by its first answer it did not say or said so, and then it was seen to or not to. */
  #keeping: 'unknown' | 'silent' | 'promised' | 'proven' | 'broken' = 'unknown';

  constructor(readonly address: string) {}

  /** Whether it failed lately, so that other addresses are to be preferred. */
  get shunned(): boolean {
    return this.#shunnedUntil > 0 && performance.now() < this.#shunnedUntil;
  }

  /** Whether to ask the app to keep the connection of a request that cannot be repeated. */
  get asksToKeep(): boolean {
    return this.#keeping !== 'silent' && this.#keeping !== 'broken';
  }

  /** Whether the app has stated how long it keeps connections, and has been as good as its word. */
  get isKeeping(): boolean {
    return this.#keeping === 'promised' || this.#keeping === 'proven';
  }

  /** Notes the `Keep-Alive` header of an answer on a connection that stays open. */
  hear(keepAlive: string | undefined): void {
    if (this.#keeping !== 'unknown') return;
    const seconds = Number(/timeout=(\d+)/i.exec(keepAlive ?? '')?.[1]);
    this.#keeping = seconds * 1000 > PROOF_MS ? 'promised' : 'silent';
  }

  takeIdle(): Connection | undefined {
    for (;;) {
      const connection = this.#idle.pop();
      if (!connection || connection.socket.writable) return connection;
    }
  }

  /** An idle connection that the app is not about to close, for a request that cannot be repeated. */
  takeReliable(): Connection | undefined {
    const oldest = this.#idle[0];
    if (this.#keeping === 'promised' && oldest && oldest.idleMs > PROOF_MS) this.#keeping = 'proven';
    const newest = this.#idle.at(-1);
    const reliable = this.#keeping === 'proven' && newest?.socket.writable && newest.idleMs < FRESH_MS;
    return reliable ? this.#idle.pop() : undefined;
  }

  giveBack(connection: Connection): void {
    if (this.#closed || this.#idle.length >= MAX_IDLE) {
      connection.close();
      return;
    }
    connection.idleSince = performance.now();
    this.#idle.push(connection);
  }

  async open(maySwitch: boolean): Promise<Connection> {
    try {
      const colon = this.address.lastIndexOf(':');
      const host = this.address.slice(0, colon).replace(/^\[|\]$/g, '');
      const connection = new Connection({ host, port: Number(this.address.slice(colon + 1)) }, maySwitch);
      await connection.opened;
      this.#shunnedUntil = 0;
      this.#all.add(connection);
      const onAppClose = () => {
        if (connection.idleMs < PROOF_MS) this.#keeping = 'broken';
      };
      connection.socket.on('end', onAppClose).on('error', onAppClose);
      connection.socket.on('close', () => {
        this.#all.delete(connection);
        const index = this.#idle.indexOf(connection);
        if (index >= 0) this.#idle.splice(index, 1);
      });
      return connection;
    } catch (error) {
      this.#shunnedUntil = performance.now() + SHUN_MS;
      throw error;
    }
  }

  /** For an address that left its instance. If its machine is gone, its connections are silent and would stay so. */
  abandon(afterMs: number): void {
    this.close();
    setTimeout(() => {
      for (const connection of this.#all) connection.failIfUnanswered();
    }, afterMs).unref();
  }

  /** Closes idle connections now, and busy ones when they are done. */
  close(): void {
    this.#closed = true;
    for (const connection of this.#idle.splice(0)) connection.close();
  }
}
