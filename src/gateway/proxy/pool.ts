import { Connection } from './connection.js';

const SHUN_MS = 5000;
const MAX_IDLE = 256;

/** The connections to one address of an instance. */
export class Pool {
  readonly #idle: Connection[] = [];
  readonly #all = new Set<Connection>();
  #shunnedUntil = 0;
  #closed = false;

  constructor(readonly address: string) {}

  /** Whether it failed lately, so that other addresses are to be preferred. */
  get shunned(): boolean {
    return this.#shunnedUntil > 0 && performance.now() < this.#shunnedUntil;
  }

  takeIdle(): Connection | undefined {
    for (;;) {
      const connection = this.#idle.pop();
      if (!connection || connection.socket.writable) return connection;
    }
  }

  giveBack(connection: Connection): void {
    if (this.#closed || this.#idle.length >= MAX_IDLE) connection.close();
    else this.#idle.push(connection);
  }

  async open(maySwitch: boolean): Promise<Connection> {
    try {
      const colon = this.address.lastIndexOf(':');
      const host = this.address.slice(0, colon).replace(/^\[|\]$/g, '');
      const connection = new Connection({ host, port: Number(this.address.slice(colon + 1)) }, maySwitch);
      await connection.opened;
      this.#shunnedUntil = 0;
      this.#all.add(connection);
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
