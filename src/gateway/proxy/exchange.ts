import { type Duplex, PassThrough } from 'node:stream';
import type { Dispatcher } from 'undici';
import type { WorkerSettings } from '../protocol.js';
import { sendPage } from '../serving/pages.js';
import type { Peers } from '../serving/peers.js';
import type { Visit } from '../serving/visit.js';
import type { Connection, Connections } from './connections.js';
import { readAnswer, requestHeaders } from './headers.js';
import type { Instance } from './instance.js';
import { tunnel } from './tunnel.js';

const SMALL_BODY = 64 * 1024;

export interface ExchangeDeps {
  settings: WorkerSettings;
  peers: Peers;
  /** The app got none of the request, or only a read that it dropped with an idle connection. */
  onUnsent(visit: Visit, instance: Instance): void;
}

/**
 * One try at passing a request to an instance and streaming its answer back.
 *
 * An app may close an idle connection just as a request is written to it, and nobody can then tell whether it was
 * processed. So only safe requests, which RFC 9110 lets us repeat, use idle connections. All others get a new one.
 */
export class Exchange implements Dispatcher.DispatchHandler {
  #pool: Connections | undefined;
  #connection: Connection | undefined;
  #body: PassThrough | undefined;
  #reused = false;
  #sent = false;
  #heard = false;
  #over = false;
  #length: number | undefined;
  #whole: Buffer | undefined;
  #resume: (() => void) | undefined;
  #forgetStream: (() => void) | undefined;

  constructor(
    private readonly visit: Visit,
    private readonly instance: Instance,
    private readonly deps: ExchangeDeps,
  ) {}

  start(): void {
    const { visit, instance } = this;
    const coding = visit.request.headers['transfer-encoding'];
    if (coding !== undefined && coding.toLowerCase() !== 'chunked') {
      sendPage(visit, 'unknownCoding');
      return;
    }
    instance.enter();
    this.#pool = instance.pick();
    const idle = isSafe(visit) && !visit.upgrade ? this.#pool?.takeIdle() : undefined;
    this.#reused = idle !== undefined;
    if (idle) this.#send(idle);
    else this.#connect();
  }

  #connect(): void {
    this.#pool?.open().then(
      (connection) => this.#send(connection),
      (error: Error) => this.onError(error),
    );
  }

  #send(connection: Connection): void {
    const { visit } = this;
    const { request } = visit;
    this.#connection = connection;
    if (visit.gone) {
      this.#hangUp();
      return;
    }
    if (hasBody(visit)) this.#body = new PassThrough();
    const options = {
      method: request.method as Dispatcher.HttpMethod,
      path: visit.target,
      headers: requestHeaders(visit, this.deps.peers),
      body: this.#body,
      upgrade: visit.upgrade && request.headers.upgrade,
      // The side that closes first holds the port for a minute, so ask the app to. Not during a long upload, though:
      // its close could then wipe out an early answer.
      reset: !isSafe(visit) && Number(request.headers['content-length'] ?? (this.#body ? NaN : 0)) <= SMALL_BODY,
      // Saves undici from working out a name that only TLS needs.
      servername: '',
    };
    connection.client.dispatch(options, this);
  }

  onConnect(): void {
    const { request, response } = this.visit;
    this.#sent = true;
    if (this.visit.gone) this.#hangUp();
    else response.on('close', () => this.#hangUp());
    if (this.#body) request.pipe(this.#body);
  }

  onResponseStarted(): void {
    this.#heard = true;
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void): boolean {
    if (status < 200 || this.#over) return true;
    const { visit, instance } = this;
    const { headers, length, isEventStream } = readAnswer(raw, instance.route.hosts, this.deps.settings);
    this.#length = length;
    this.#resume = resume;
    visit.begin(status, headers);
    if (length !== undefined) return true;
    // A stream may be silent for long, and its visitor is waiting for the headers.
    process.nextTick(() => this.#over || visit.response.flushHeaders());
    if (isEventStream) this.#forgetStream = instance.addStream(() => this.#hangUp() && visit.response.end());
    return true;
  }

  onData(chunk: Buffer): boolean {
    if (this.#over) return true;
    if (chunk.length === this.#length) {
      this.#whole = chunk;
      return true;
    }
    if (this.visit.response.write(chunk)) return true;
    this.visit.response.once('drain', () => this.#over || this.#resume?.());
    return false;
  }

  onComplete(): void {
    if (!this.#finish()) return;
    if (this.#whole) this.visit.response.end(this.#whole);
    else this.visit.response.end();
    if (this.#connection) this.#pool?.giveBack(this.#connection);
  }

  onUpgrade(_status: number, raw: Buffer[] | string[] | null, socket: Duplex): void {
    const { visit, instance } = this;
    if (this.#over) socket.destroy();
    else tunnel(visit, socket, readAnswer(raw ?? [], instance.route.hosts, this.deps.settings), instance);
    this.#finish();
  }

  onError({ code }: Error & { code?: string }): void {
    if (!this.#hangUp() || this.visit.gone) return;
    if (code === 'UND_ERR_INVALID_ARG') sendPage(this.visit, 'badRequest');
    else if (code === 'UND_ERR_HEADERS_TIMEOUT') sendPage(this.visit, 'tooSlow');
    else if (this.#reused && !this.#heard && !this.instance.retired) this.#again();
    else if (!this.#sent || (this.#reused && !this.#heard)) this.deps.onUnsent(this.visit, this.instance);
    else sendPage(this.visit, 'noAnswer');
  }

  /** Repeats the request on a new connection, where it will not be repeated again. */
  #again(): void {
    const exchange = new Exchange(this.visit, this.instance, this.deps);
    this.instance.enter();
    exchange.#pool = this.instance.pick();
    exchange.#connect();
  }

  /** Drops the connection to the app. Returns false if the exchange was already over. */
  #hangUp(): boolean {
    if (!this.#finish()) return false;
    this.#connection?.socket.destroy();
    return true;
  }

  #finish(): boolean {
    if (this.#over) return false;
    this.#over = true;
    this.#forgetStream?.();
    this.instance.leave();
    // What the app did not read is thrown away, so that the visitor gets to the answer.
    if (this.#body && this.#sent) this.visit.request.unpipe(this.#body).resume();
    return true;
  }
}

function hasBody({ request }: Visit): boolean {
  const length = request.headers['content-length'];
  if (length !== undefined) return Number(length) > 0;
  return 'stream' in request ? !request.stream.endAfterHeaders : request.headers['transfer-encoding'] !== undefined;
}

function isSafe(visit: Visit): boolean {
  const { method } = visit.request;
  return (method === 'GET' || method === 'HEAD' || method === 'OPTIONS') && !hasBody(visit);
}
