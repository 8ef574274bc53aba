import type { Request } from '../serving/visit.js';
import type { Connection } from './connection.js';

/** The size of a request's body. It is infinite where the visitor did not say, and the body goes to the app in chunks. */
export function bodySizeOf(request: Request): number {
  const length = request.headers['content-length'];
  if (length !== undefined) return Number(length);
  const follows = 'stream' in request ? !request.stream.endAfterHeaders : 'transfer-encoding' in request.headers;
  return follows ? Number.POSITIVE_INFINITY : 0;
}

/** Streams the body to the app at the app's pace. The returned function throws the rest away. */
export function sendBody(request: Request, connection: Connection, chunked: boolean): () => void {
  const { socket } = connection;
  const onData = (bytes: Buffer) => {
    if (bytes.length === 0) return;
    connection.resetPatience();
    socket.cork();
    for (const piece of chunked ? [`${bytes.length.toString(16)}\r\n`, bytes, '\r\n'] : [bytes]) socket.write(piece);
    socket.uncork();
    if (socket.writableNeedDrain) request.pause();
  };
  // An HTTP/2 request also ends when it is broken off, and the app must not take that for the whole body.
  const onEnd = () => chunked && !request.aborted && socket.write('0\r\n\r\n');
  const onDrain = () => request.resume();
  socket.on('drain', onDrain);
  request.on('data', onData);
  request.on('end', onEnd);
  return () => {
    socket.off('drain', onDrain);
    request.off('data', onData).off('end', onEnd).resume();
  };
}
