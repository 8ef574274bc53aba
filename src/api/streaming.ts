import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';

const KEEP_ALIVE_MS = 15_000;

/** Aborts when the client goes, the server begins to stop, or the time is up. */
export function whileOpen(reply: FastifyReply, seconds?: number): AbortSignal {
  const { closing } = reply.server;
  const open = new AbortController();
  const abort = () => open.abort();
  const timer = seconds === undefined ? undefined : setTimeout(abort, seconds * 1000);
  if (closing.aborted || reply.raw.destroyed) abort();
  closing.addEventListener('abort', abort, { signal: open.signal });
  reply.raw.once('close', () => {
    clearTimeout(timer);
    abort();
  });
  return open.signal;
}

/** Sends text as it is produced, no faster than the client reads. `keepAlive` is sent whenever it has been quiet. */
export function sendStream(reply: FastifyReply, pieces: AsyncIterable<string>, keepAlive?: string): FastifyReply {
  const signal = whileOpen(reply);
  const body = new PassThrough();
  const ticking = keepAlive ? setInterval(() => body.write(keepAlive), KEEP_ALIVE_MS) : undefined;
  async function pump(): Promise<void> {
    try {
      for await (const piece of pieces) if (!body.write(piece)) await once(body, 'drain', { signal });
      body.end();
    } catch (error) {
      // A broken connection, unlike an end, tells the client to resume.
      body.destroy(signal.aborted ? undefined : (error as Error));
    } finally {
      clearInterval(ticking);
    }
  }
  // Piping begins once the headers are set, and a quiet stream should not keep them back.
  body.once('resume', () => reply.raw.flushHeaders());
  void pump();
  return reply.headers({ 'cache-control': 'no-store', 'x-accel-buffering': 'no' }).send(body);
}
