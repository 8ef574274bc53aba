import { finished, PassThrough } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import { ShiponceError } from '../errors/error.js';

/** How long the rest of a refused upload is thrown away, so that its sender gets to read the refusal. */
const LINGER_MS = 5000;

/** Hands a request's bytes to the reader, which may stop before their end. */
export async function withBody<T>(
  { raw, headers }: FastifyRequest,
  read: (upload: { body: PassThrough; size: number }) => Promise<T>,
): Promise<T> {
  const body = new PassThrough();
  raw.pipe(body);
  // The reader may not have started yet. It finds the error when it does.
  body.on('error', () => {});
  finished(raw, (error) => {
    if (error) body.destroy(new ShiponceError('invalid_request', 'The upload was cut off. Send it again.'));
  });
  try {
    return await read({ body, size: Number(headers['content-length'] ?? 0) });
  } finally {
    raw.unpipe(body).resume();
    body.destroy();
    if (!raw.complete) setTimeout(() => raw.complete || raw.destroy(), LINGER_MS).unref();
  }
}
