import type { Socket } from 'node:net';
import type { Transform } from 'node:stream';
import type { WorkerSettings } from '../protocol.js';
import { sendPage } from '../serving/pages.js';
import type { Peers } from '../serving/peers.js';
import type { Visit } from '../serving/visit.js';
import type { Connection, Receiver } from './connection.js';
import { readAnswer, requestHead } from './headers.js';
import type { Instance } from './instance.js';
import type { Pool } from './pool.js';
import { bodySizeOf, sendBody } from './request-body.js';
import type { ResponseHead } from './response-parser.js';
import { withRuledHeaders } from './rules.js';
import { decoderFor } from './transfer-coding.js';
import { tunnel } from './tunnel.js';

const SMALL_BODY = 64 * 1024;

export interface ExchangeDeps {
  settings: WorkerSettings;
  peers: Peers;
  /** The app got none of the request, or only a safe one that it dropped with an idle connection or never got to. */
  onUnsent(visit: Visit, instance: Instance): void;
}

/**
 * One try at passing a request to an instance and streaming its answer back.
 *
 * An app may close an idle connection just as a request is written to it, and nobody can then tell whether it was
 * processed. So only safe requests, which RFC 9110 lets us repeat, take any idle connection. Others are never
 * repeated, and get a new connection unless the pool has one that the app is known to keep open.
 */
export class Exchange implements Receiver {
  readonly expectsBody: boolean;
  readonly #bodySize: number;
  readonly #safe: boolean;
  #pool: Pool | undefined;
  #connection: Connection | undefined;
  #mayRepeat = false;
  #mayKeep = false;
  #signsOfLife = 0;
  /** Whether the app fell silent with this request, which may therefore be the cause. */
  #hungFirst = false;
  #over = false;
  #length: number | undefined;
  #whole: Buffer | undefined;
  #decoder: Transform | undefined;
  #dropBody: (() => void) | undefined;
  #forgetStream: (() => void) | undefined;

  constructor(
    private readonly visit: Visit,
    private readonly instance: Instance,
    private readonly deps: ExchangeDeps,
  ) {
    const { method } = visit.request;
    this.expectsBody = method !== 'HEAD';
    this.#bodySize = bodySizeOf(visit.request);
    this.#safe =
      (method === 'GET' || method === 'HEAD' || method === 'OPTIONS') && this.#bodySize === 0 && !visit.upgrade;
  }

  start(): void {
    this.instance.enter();
    this.#pool = this.instance.pick();
    const idle = this.#safe ? this.#pool?.takeIdle() : this.visit.upgrade ? undefined : this.#pool?.takeReliable();
    this.#mayRepeat = this.#safe && idle !== undefined;
    if (idle) this.#send(idle);
    else void this.#connect();
  }

  async #connect(): Promise<void> {
    const connection = await this.#pool?.open(this.visit.upgrade !== undefined).catch(() => undefined);
    if (!connection) {
      this.instance.suspicion.noteFailure();
      this.#returnUnsent();
    } else if (this.#over || this.visit.gone) {
      connection.close();
      this.#finish();
    } else this.#send(connection);
  }

  #returnUnsent(): void {
    if (this.#finish() && !this.visit.gone) this.deps.onUnsent(this.visit, this.instance);
  }

  #send(connection: Connection): void {
    const { visit } = this;
    const size = this.#bodySize;
    if (!this.#connection) visit.response.on('close', () => this.#hangUp());
    this.#connection = connection;
    this.#signsOfLife = this.instance.suspicion.signsOfLife;
    this.#mayKeep = this.#safe || (!visit.upgrade && this.#pool?.asksToKeep === true);
    // The side that closes first holds a port for a minute, so ask the app to. Not during a long upload, though: its
    // close could then wipe out an early answer.
    const keepAlive = this.#mayKeep || size > SMALL_BODY;
    connection.send(requestHead(visit, this.deps.peers, size, keepAlive), this);
    if (size > 0) this.#dropBody = sendBody(visit.request, connection, size === Number.POSITIVE_INFINITY);
  }

  onHead(head: ResponseHead, hasBody: boolean): void {
    const { visit, instance } = this;
    // Some servers say goodbye to an idle connection with a 408.
    if (head.status === 408 && this.#mayRepeat) {
      this.onFailure(false);
      return;
    }
    this.#mayRepeat = false;
    instance.suspicion.signsOfLife++;
    const { headers, length, isEventStream, transferCoding, keepAlive } = readAnswer(
      withRuledHeaders(head.headers, visit),
      instance.route.hosts,
      this.deps.settings,
    );
    this.#length = length;
    if (head.keepAlive) this.#pool?.hear(keepAlive);
    this.#decoder = hasBody ? decoderFor(transferCoding) : undefined;
    visit.begin(head.status, headers);
    if (this.#decoder) this.#decode(this.#decoder);
    if (length !== undefined) return;
    // A stream may be silent for long, and its visitor is waiting for the headers.
    process.nextTick(() => this.#over || visit.flush());
    if (isEventStream) this.#forgetStream = instance.addStream(() => this.#hangUp() && visit.response.end());
  }

  #decode(decoder: Transform): void {
    const { visit } = this;
    visit.response.on('close', () => decoder.destroy());
    decoder.on('error', () => visit.breakOff()).pipe(visit.response);
  }

  onBody(chunk: Buffer): void {
    this.instance.suspicion.signsOfLife++;
    const sink = this.#decoder ?? this.visit.response;
    const socket = this.#connection?.socket;
    if (chunk.length === this.#length) this.#whole = chunk;
    else if (!sink.write(chunk) && socket && !socket.isPaused()) {
      socket.pause();
      sink.once('drain', () => this.#over || socket.resume());
    }
  }

  onEnd(keepAlive: boolean): void {
    const connection = this.#connection;
    if (!this.#finish() || !connection) return;
    // Under load it is cheaper to write all of a turn's answers after all of its reads.
    if (this.#whole) setImmediate(() => this.visit.response.end(this.#whole));
    else (this.#decoder ?? this.visit.response).end();
    if (connection.socket.isPaused()) connection.socket.resume();
    const sentAll =
      this.#bodySize === 0 ||
      (this.visit.request.readableEnded && !this.visit.gone && connection.socket.writableLength === 0);
    const reusable = this.#safe || (this.#mayKeep && sentAll && this.#pool?.isKeeping);
    // Not after HEAD, to which careless apps send a body.
    if (keepAlive && reusable && this.expectsBody) this.#pool?.giveBack(connection);
    else if (keepAlive || this.#bodySize > SMALL_BODY) connection.close();
  }

  onSwitch(head: ResponseHead, socket: Socket): void {
    const { visit, instance } = this;
    tunnel(visit, socket, readAnswer(head.headers, instance.route.hosts, this.deps.settings), instance);
    this.#finish();
  }

  onWait(): void {
    const { suspicion } = this.instance;
    const waitsForVisitor =
      this.#bodySize > 0 && !this.visit.request.readableEnded && this.#connection?.socket.writableLength === 0;
    if (!waitsForVisitor && suspicion.noteWait(this.#signsOfLife)) this.#hungFirst = true;
    this.#signsOfLife = suspicion.signsOfLife;
  }

  onFailure(timedOut: boolean): void {
    const { visit, instance } = this;
    const unanswered = !visit.response.headersSent;
    // A request that may have hung the app must not do the same to the instance that replaces it.
    const harmless = unanswered && !timedOut && !(this.#hungFirst && instance.retired);
    if (harmless && this.#mayRepeat) {
      this.#mayRepeat = false;
      this.#connection?.close();
      this.#pool = instance.pick();
      void this.#connect();
    } else if (harmless && this.#safe && instance.suspicion.isSilent && !this.#hungFirst && !visit.outlastedHang) {
      visit.outlastedHang = true;
      this.#returnUnsent();
    } else if (this.#hangUp()) {
      if (unanswered) instance.suspicion.noteFailure();
      sendPage(visit, timedOut ? 'tooSlow' : 'noAnswer');
    }
  }

  /** Drops the connection to the app. Returns false if the exchange was already over. */
  #hangUp(): boolean {
    if (!this.#finish()) return false;
    this.#connection?.close();
    this.#decoder?.unpipe();
    return true;
  }

  #finish(): boolean {
    if (this.#over) return false;
    this.#over = true;
    this.#forgetStream?.();
    this.#dropBody?.();
    this.instance.leave();
    return true;
  }
}
