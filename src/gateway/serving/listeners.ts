import { once } from 'node:events';
import type { Server as HttpServer } from 'node:http';
import { Server, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { MainCalls, Sockets, WorkerSettings } from '../protocol.js';
import { createHttp1Server, drop } from './http1.js';
import type { Https } from './https.js';
import { Recorder } from './recorder.js';
import type { Router } from './router.js';
import { Visit } from './visit.js';

const BACKLOG = 4096;
const SWEEP_MS = 50;

/** The HTTP and HTTPS ports of one worker. */
export class Listeners {
  readonly recorder = new Recorder();
  readonly #connections = new Set<Socket>();
  readonly #http: HttpServer;
  #https?: Https;
  /** How many of the next answers also close their connection. */
  #toShed = 0;

  constructor(
    private readonly settings: WorkerSettings,
    private readonly main: MainCalls,
    private readonly router: Router,
  ) {
    this.#http = createHttp1Server((request, response, upgrade) => {
      if (this.#toShed > 0) {
        this.#toShed--;
        response.shouldKeepAlive = false;
      }
      router.handle(new Visit(request, response, this.recorder, upgrade));
    });
    this.#http.on('connection', (socket) => 'encrypted' in socket || this.#track(socket));
  }

  get connections(): number {
    return this.#connections.size;
  }

  async listen(shared?: Sockets): Promise<Sockets> {
    const { gatewayHost: host, gatewayPort, httpsPort } = this.settings;
    const ports: [Server, number][] = [[this.#http, gatewayPort]];
    if (httpsPort !== undefined) {
      const { Https } = await import('./https.js');
      const certificateOf = (name: string) =>
        this.main.certificate(name, this.router.isCertified(this.router.routeOf(name)));
      this.#https = new Https(certificateOf, this.#http, (request, response) =>
        this.router.handle(new Visit(request, response, this.recorder)),
      );
      ports.push([this.#https.server.on('secureConnection', (socket) => this.#track(socket)), httpsPort]);
    }
    for (const [index, [server, port]] of ports.entries()) {
      await once(server.listen(shared ? { fd: shared[index] } : { host, port }, BACKLOG), 'listening');
      server.on('error', (error) => this.main.warn('The gateway could not accept a connection', error.message));
    }
    // Node has no public way to get the descriptor that `listen({ fd })` takes.
    return ports.map(([server]) => (server as Server & { _handle: { fd: number } })._handle.fd);
  }

  forgetCertificates(): void {
    this.#https?.forgetCertificates();
  }

  shed(share: number): void {
    this.#toShed = Math.max(this.#toShed, Math.floor(this.connections * share));
  }

  /** Stops accepting and waits for connections to end. In a hurry, idle ones are closed and the wait has a deadline. */
  async close(hurry?: AbortSignal): Promise<void> {
    this.#toShed = Number.POSITIVE_INFINITY;
    // Not the HTTP server's own close(), which resets idle connections whose next request may be on its way.
    for (const server of [this.#http, this.#https?.server]) if (server?.listening) Server.prototype.close.call(server);
    while (this.connections > 0 && !hurry?.aborted) {
      await delay(SWEEP_MS);
      this.#https?.goAway();
      if (hurry) this.#closeIdle();
    }
    for (const socket of this.#connections) drop(socket);
    this.#http.close();
  }

  #closeIdle(): void {
    const sockets = [...this.#connections];
    // Node takes a connection for idle while its last answer is still being sent, and a browser's spare one for busy.
    if (sockets.every((socket) => socket.writableLength === 0)) this.#http.closeIdleConnections();
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  }

  #track(socket: Socket): void {
    this.#connections.add(socket.on('close', () => this.#connections.delete(socket)));
  }
}
