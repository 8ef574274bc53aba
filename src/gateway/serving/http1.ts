import { createServer, IncomingMessage, type Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { reset, watchHalfClosed } from './endings.js';

/** Longer than the minute for which load balancers keep idle connections, so that they close first. */
const SILENCE_MS = 75_000;
const MAX_HEADER_BYTES = 32 * 1024;
const MAX_PIPELINED = 256;

/** `upgrade` is set for a request to switch protocols, and holds the bytes that followed its head. */
type Handle = (request: IncomingMessage, response: ServerResponse, upgrade?: Buffer) => void;

/** A request that offers `Upgrade: h2c`, or an upgrade along with a body, is served as a plain one. */
export class Incoming extends IncomingMessage {
  declare offersUpgrade: boolean;

  get upgrade(): boolean {
    if (!this.offersUpgrade) return false;
    const { upgrade, 'content-length': length = '0', 'transfer-encoding': coding } = this.headers;
    return this.method === 'CONNECT' || !(/h2c/i.test(upgrade ?? '') || length !== '0' || coding);
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

export function createHttp1Server(handle: Handle): Server {
  const server = createServer({
    IncomingMessage: Incoming,
    maxHeaderSize: MAX_HEADER_BYTES,
    headersTimeout: 60_000,
    // A large upload takes as long as it takes. Only silence ends a connection, by one timer for its whole life.
    requestTimeout: 0,
    keepAliveTimeout: 0,
    keepAlive: true,
    keepAliveInitialDelay: SILENCE_MS,
  });
  server.setTimeout(SILENCE_MS, (socket) => waitsForUs(socket) || drop(socket));
  // Without this, Node closes the connection of a visitor who half-closes, though an answer is due.
  Object.assign(server, { httpAllowHalfOpen: true });
  server.on('connection', (socket) => {
    socket.allowHalfOpen = true;
    socket.on('end', () => {
      const response = answerOn(socket);
      if (response && !(response.req as Incoming).upgrade) watchHalfClosed(socket, response);
    });
  });

  const queued = new WeakMap<Socket, number>();
  const enqueue = (socket: Socket, change: number) =>
    queued.set(socket, (queued.get(socket) ?? 0) + change).get(socket) ?? 0;
  const begin = (request: IncomingMessage, response: ServerResponse) => {
    answers.set(request.socket, response);
    // After all the reads of this turn. Under load, doing like work together takes less CPU time.
    setImmediate(handle, request, response);
  };
  server.on('request', (request, response) => {
    if (request.socket.writableEnded) return void request.socket.destroy();
    if (response.socket) return begin(request, response);
    // Pipelined requests take turns: Node would not tell one that waits for the socket that its visitor has left.
    if (enqueue(request.socket, 1) > MAX_PIPELINED) request.socket.destroy();
    response.once('socket', (socket: Socket) => {
      enqueue(socket, -1);
      begin(request, response);
    });
  });

  server.on('upgrade', (request, duplex, head) => {
    const socket = duplex as Socket;
    socket.on('error', () => socket.destroy());
    if (answerOn(socket)) return void socket.destroy();
    // Until an app agrees to switch, it is answered like any other request.
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    answers.set(socket, response);
    response.on('finish', () => socket.destroySoon());
    socket.on('drain', () => response.emit('drain'));
    handle(request, response, head);
  });
  return server;
}

const answers = new WeakMap<Socket, ServerResponse>();

/** The answer that a connection is sending or waiting for. */
function answerOn(socket: Socket): ServerResponse | undefined {
  const response = answers.get(socket);
  return response?.socket ? response : undefined;
}

/** Closes a connection at once, in such a way that an answer under way does not look whole. */
export function drop(socket: Socket): void {
  const response = answerOn(socket);
  if (response?.headersSent && response.req.httpVersion === '1.0') reset(socket);
  else socket.destroy();
}

/** Whether a silent visitor is waiting for an answer, as opposed to idle, or stalled in reading or sending. */
function waitsForUs(socket: Socket): boolean {
  const request = answerOn(socket)?.req;
  return request !== undefined && socket.writableLength === 0 && (request.complete || !request.readableFlowing);
}
