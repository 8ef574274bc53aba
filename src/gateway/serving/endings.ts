// The ways in which an HTTP/1 connection ends without losing an answer or passing part of one for all of it.
import type { ServerResponse } from 'node:http';
import type { Server, Socket } from 'node:net';

const LINGER_MS = 30_000;
const LOOK_MS = 250;
/** How many looks an answer may take to begin before its visitor is sent a first byte. */
const LOOKS_BEFORE_ASKING = 2;

const carriers = new WeakMap<Socket, Socket>();

/** Remembers the TCP socket beneath each of a TLS server's connections, as only that can be reset. */
export function trackCarriers(server: Server): void {
  const byEnds = new Map<string, Socket>();
  const endsOf = (socket: Socket) => `${socket.remoteAddress} ${socket.remotePort} ${socket.localAddress}`;
  server.on('connection', (carrier) => {
    const ends = endsOf(carrier);
    byEnds.set(ends, carrier);
    carrier.on('close', () => byEnds.get(ends) === carrier && byEnds.delete(ends));
  });
  server.on('secureConnection', (socket: Socket) => {
    const carrier = byEnds.get(endsOf(socket));
    if (carrier) carriers.set(socket, carrier);
  });
}

/** Ends a connection with an error. Over HTTP/1.0 an orderly close would mean that the answer is whole. */
export function reset(socket: Socket): void {
  const carrier = 'encrypted' in socket ? carriers.get(socket) : socket;
  if (carrier && !carrier.destroyed && !socket.destroyed && !socket.writableEnded) carrier.resetAndDestroy();
  socket.destroy();
}

/**
 * For an answer that comes while the request is still being sent. If the connection is to close after it, the rest is
 * read first, since closing on unread bytes sends a reset, which can cost the visitor the answer.
 */
export function lingerAfterAnswer(socket: Socket): void {
  socket.destroySoon = () => {
    const deadline = setTimeout(() => socket.destroy(), LINGER_MS).unref();
    socket.end().on('close', () => clearTimeout(deadline));
  };
}

/**
 * Watches a visitor who has stopped sending while an answer is due. One who half-closed and one who left look the same
 * until they are sent something, which the latter's machine answers with a reset. A later write then fails, even an
 * empty one, and that ends the request at the app too.
 */
export function watchHalfClosed(socket: Socket, response: ServerResponse): void {
  // Those who half-close do so with their request. A close in mid-answer is a visitor leaving.
  const midAnswer = response.headersSent;
  let written = socket.bytesWritten;
  let looks = 0;
  const timer = setInterval(() => {
    if (!socket.writable || socket.writableLength > 0) return;
    if (midAnswer && socket.bytesWritten === written) socket.destroy();
    else if (++looks === LOOKS_BEFORE_ASKING && !response.headersSent) sendFirstByte(socket);
    else socket.write('');
    written = socket.bytesWritten;
  }, LOOK_MS).unref();
  socket.on('close', () => clearInterval(timer));
}

/** Every answer starts with the H of `HTTP/1.1`, so that can go ahead and be left out of the answer when it comes. */
function sendFirstByte(socket: Socket): void {
  const { write } = socket;
  socket.write('H');
  socket.write = (data: string | Uint8Array, ...rest: unknown[]) => {
    if (data.length > 0) socket.write = write;
    return Reflect.apply(write, socket, [data.slice(1), ...rest]);
  };
}
