import { connect, type Socket } from 'node:net';
import type { Client } from 'undici';

const CONNECT_MS = 2000;
const ANSWER_MS = 300_000;
const SHUN_MS = 5000;
const MAX_IDLE = 256;

/** One socket to an app. We connect it ourselves, to know for certain whether a request was sent. */
export interface Connection {
  client: Client;
  socket: Socket;
}

/** The connections to one address of an instance. */
export class Connections {
  readonly #idle: Connection[] = [];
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
      if (!connection?.socket.destroyed) return connection;
    }
  }

  giveBack(connection: Connection): void {
    if (this.#closed || this.#idle.length >= MAX_IDLE) queueMicrotask(() => connection.socket.destroy());
    else this.#idle.push(connection);
  }

  async open(): Promise<Connection> {
    // Loaded on first use: a server with only static sites saves its memory.
    const { Client } = await import('undici');
    const origin = new URL(`http://${this.address}`);
    const socket = await connectTo(origin).catch((error: unknown) => {
      this.#shunnedUntil = performance.now() + SHUN_MS;
      throw error;
    });
    this.#shunnedUntil = 0;
    const client = new Client(origin, {
      headersTimeout: ANSWER_MS,
      bodyTimeout: 0,
      maxHeaderSize: 64 * 1024,
      connect: (_, done) =>
        queueMicrotask(() => (socket.destroyed ? done(new Error('The app hung up.'), null) : done(null, socket))),
    });
    const connection = { client, socket };
    socket.on('close', () => {
      const index = this.#idle.indexOf(connection);
      if (index >= 0) this.#idle.splice(index, 1);
    });
    return connection;
  }

  /** Closes idle connections now, and busy ones when they are done. */
  close(): void {
    this.#closed = true;
    for (const { socket } of this.#idle.splice(0)) socket.destroy();
  }
}

function connectTo({ hostname, port }: URL): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket = connect({
      host: hostname.replace(/^\[|\]$/g, ''),
      port: Number(port || 80),
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: 15_000,
    });
    const timer = setTimeout(() => socket.destroy(new Error('The app did not accept in time.')), CONNECT_MS);
    socket.on('error', reject).on('close', () => clearTimeout(timer));
    socket.on('connect', () => {
      clearTimeout(timer);
      resolve(socket);
    });
  });
}
