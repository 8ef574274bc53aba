import { finished, PassThrough } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import type { sourceOperations } from '../../contract/operations/sources.js';
import { ShiponceError } from '../../errors/error.js';
import { parseManifestRequest } from '../../sources/manifest-request.js';
import type { Upload } from '../../sources/sources.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';

/** How long the rest of a refused upload is thrown away, so that its sender gets to read the refusal. */
const LINGER_MS = 5000;

export const sourceHandlers = ({ sources }: ApiDeps): Handlers<typeof sourceOperations> => ({
  async 'sources.addManifest'({ caller: { account, token }, body }) {
    return sources.addManifest(account.id, await parseManifestRequest(body ?? Buffer.alloc(0)), token.project);
  },

  'sources.addArchive': (request) => receive(request, sources.addArchive),
  'sources.addBlobs': (request) => receive(request, sources.addBlobs),
});

async function receive<T>(
  { raw, headers, caller }: FastifyRequest,
  store: (accountId: string, upload: Upload, scope: string | null) => Promise<T>,
): Promise<T> {
  const body = new PassThrough();
  raw.pipe(body);
  // The reader may not have started yet. It finds the error when it does.
  body.on('error', () => {});
  finished(raw, (error) => {
    if (error) body.destroy(new ShiponceError('invalid_request', 'The upload was cut off. Send it again.'));
  });
  try {
    return await store(caller.account.id, { body, size: Number(headers['content-length'] ?? 0) }, caller.token.project);
  } finally {
    raw.unpipe(body).resume();
    body.destroy();
    if (!raw.complete) setTimeout(() => raw.complete || raw.destroy(), LINGER_MS).unref();
  }
}
