import { finished, PassThrough } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import { MB } from '../../config/storage.js';
import { archiveAnswer, manifestAnswer, manifestBody } from '../../contract/sources.js';
import { ShiponceError } from '../../errors/error.js';
import { parseManifestRequest } from '../../sources/manifest-request.js';
import type { Sources, Upload } from '../../sources/sources.js';
import type { App } from '../app.js';

const MANIFEST_BYTES = 32 * MB;
/** How long the rest of a refused upload is thrown away, so that its sender gets to read the refusal. */
const LINGER_MS = 5000;

export function sourceRoutes(app: App, { sources }: { sources: Sources }): void {
  const config = { access: 'project' } as const;
  const tags = ['sources'];

  app.register(async (unparsed: App) => {
    unparsed.removeAllContentTypeParsers();
    unparsed.addContentTypeParser('*', { parseAs: 'buffer' }, async (_request: unknown, body: Buffer) => body);

    unparsed.post(
      '/v1/sources/manifests',
      {
        config,
        bodyLimit: MANIFEST_BYTES,
        // The handler applies the same schema, without holding up the event loop for a large body.
        validatorCompiler: () => () => true,
        schema: {
          tags,
          summary: 'Describe a source, and learn which of its files to send',
          body: manifestBody,
          response: { 200: manifestAnswer },
        },
      },
      async ({ caller: { account, token }, body }) => {
        const manifest = await parseManifestRequest(Buffer.isBuffer(body) ? body : Buffer.alloc(0));
        return sources.addManifest(account.id, manifest, token.project);
      },
    );
  });

  app.register(async (raw: App) => {
    // curl calls any body a form, and fetch calls it text or nothing. The bytes say what it is.
    raw.addHook('onRequest', async ({ raw: { headers } }) => {
      headers['content-type'] = 'application/octet-stream';
    });
    raw.removeAllContentTypeParsers();
    raw.addContentTypeParser('*', (_request, _body, done) => done(null));

    raw.post(
      '/v1/sources',
      {
        config,
        schema: { tags, summary: 'Upload a tar, tar.gz or zip as the body', response: { 200: archiveAnswer } },
      },
      (request) => receive(request, sources.addArchive),
    );

    raw.post(
      '/v1/sources/blobs',
      { config, schema: { tags, summary: 'Upload files, each after a line of `<sha256> <size>`' } },
      async (request, reply) => {
        await receive(request, sources.addBlobs);
        return reply.code(204).send();
      },
    );
  });
}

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
