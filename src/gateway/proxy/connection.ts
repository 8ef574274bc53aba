import { Socket } from 'node:net';
import { createResponseParser, FOLLOWS, type ResponseHead } from './response-parser.js';

const CONNECT_MS = 2000;
/** Below the five seconds after which Node's servers close idle connections. */
const IDLE_MS = 4000;
const ANSWER_MS = 300_000;

/** Shared by all connections: each read is parsed, and its body copied, before the next. */
const READ_BUFFER = Buffer.allocUnsafeSlow(64 * 1024);

/** Hears the answer to one request. It ends with one call of `onEnd`, `onSwitch` or `onFailure`. */
export interface Receiver {
  readonly expectsBody: boolean;
  onHead(head: ResponseHead, hasBody: boolean): void;
  onBody(chunk: Buffer): void;
  onEnd(keepAlive: boolean): void;
  /** The app answered 101, and the socket is now the receiver's. */
  onSwitch(head: ResponseHead, socket: Socket): void;
  /** The app has been silent for some seconds more, and has not begun to answer. */
  onWait(): void;
  onFailure(timedOut: boolean): void;
}

type Written = (error?: Error | null) => void;

/**
 * A socket that goes on reading after a write has failed. An app may refuse an upload and hang up without reading it.
 * Its answer has then arrived, but Node would destroy the socket before reading it.
 */
class AppSocket extends Socket {
  override _write(chunk: unknown, encoding: BufferEncoding, done: Written): void {
    super._write(chunk, encoding, () => done());
  }

  override _writev(chunks: { chunk: unknown; encoding: BufferEncoding }[], done: Written): void {
    super._writev?.(chunks, () => done());
  }
}

/** One socket to an app, which carries one request at a time. */
export class Connection {
  readonly socket: Socket;
  /** Rejects if the app cannot be reached. Nothing has been sent then. */
  readonly opened: Promise<void>;
  /** When it was last put aside. Unset again once the app has begun another answer on it. */
  idleSince: number | undefined;
  readonly #parser = createResponseParser(this);
  #receiver: Receiver | undefined;
  #head: ResponseHead | undefined;
  #silentMs = 0;

  constructor(
    address: { host: string; port: number },
    private readonly maySwitch: boolean,
  ) {
    const options = {
      ...address,
      allowHalfOpen: false,
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: 15_000,
      // Faster than a stream, but such a socket cannot be piped later.
      onread: maySwitch
        ? undefined
        : { buffer: READ_BUFFER, callback: (size: number) => this.#read(READ_BUFFER.subarray(0, size)) },
    };
    const socket = new AppSocket(options).setTimeout(CONNECT_MS).connect(options);
    this.socket = socket;
    this.opened = new Promise((resolve, reject) => {
      socket.on('error', reject).on('connect', () => {
        socket.setTimeout(IDLE_MS);
        resolve();
      });
    });
    if (maySwitch) socket.on('data', (bytes) => this.#read(bytes));
    socket.on('timeout', () => this.#onSilence());
    socket.on('end', () => this.#receiver && this.#parser.finish());
    socket.on('close', () => {
      this.#parser.close();
      this.#fail(false);
    });
  }

  /** Not a number unless it is idle. */
  get idleMs(): number {
    return performance.now() - (this.idleSince ?? Number.NaN);
  }

  /** Writes a request's head. Its body, if any, goes to `socket`. */
  send(head: string, receiver: Receiver): void {
    this.#receiver = receiver;
    this.#head = undefined;
    this.#silentMs = 0;
    this.socket.write(head, 'latin1');
  }

  /** The receiver hears nothing more. */
  close(): void {
    this.#receiver = undefined;
    this.socket.destroy();
  }

  failIfUnanswered(): void {
    if (!this.#head) this.#fail(false);
  }

  onHead(head: ResponseHead) {
    if (head.status === 101 && this.maySwitch) {
      this.#head = head;
      return FOLLOWS.anotherProtocol;
    }
    if (!this.#receiver || head.status === 101) this.#fail(false);
    if (!this.#receiver || head.status < 200) return FOLLOWS.nothing;
    const expectsBody = this.#receiver.expectsBody && head.status !== 204 && head.status !== 304;
    this.#head = head;
    this.idleSince = undefined;
    this.#receiver.onHead(head, expectsBody);
    return expectsBody ? FOLLOWS.body : FOLLOWS.nothing;
  }

  onBody(chunk: Buffer): void {
    this.#receiver?.onBody(chunk);
  }

  onEnd(): void {
    if (this.#head && this.#head.status >= 200) this.#takeReceiver()?.onEnd(this.#head.keepAlive);
  }

  #read(bytes: Buffer): true {
    try {
      // Bytes that nobody asked for must not pass for the answer to the next request.
      const used = this.#receiver && this.#parser.execute(bytes);
      if (typeof used !== 'number') this.#fail(false);
      else if (this.#head?.status === 101) this.#handOver(this.#head, bytes.subarray(used));
    } catch {
      // Node refuses to pass on some answers that its parser accepts.
      this.#fail(false);
    }
    return true;
  }

  #handOver(head: ResponseHead, rest: Buffer): void {
    this.socket.pause().removeAllListeners('data').setTimeout(0).unshift(rest);
    this.#takeReceiver()?.onSwitch(head, this.socket);
  }

  #onSilence(): void {
    if (this.socket.connecting) this.socket.destroy(new Error('The app did not accept in time.'));
    else if (!this.#receiver) this.close();
    else if (this.#head) return;
    else if (this.#silentMs >= ANSWER_MS) this.#fail(true);
    else {
      this.#receiver.onWait();
      this.#silentMs += IDLE_MS;
      this.socket.setTimeout(IDLE_MS);
    }
  }

  /** For when the request's body moves on, since the app is not slow while it is still being sent to. */
  resetPatience(): void {
    this.#silentMs = 0;
  }

  #fail(timedOut: boolean): void {
    this.socket.destroy();
    this.#takeReceiver()?.onFailure(timedOut);
  }

  #takeReceiver(): Receiver | undefined {
    const receiver = this.#receiver;
    this.#receiver = undefined;
    return receiver;
  }
}
