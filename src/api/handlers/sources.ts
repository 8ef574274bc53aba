import type { FastifyRequest } from 'fastify';
import type { sourceOperations } from '../../contract/operations/sources.js';
import { parseManifestRequest } from '../../sources/manifest-request.js';
import type { Upload } from '../../sources/sources.js';
import type { ApiDeps } from '../deps.js';
import type { Handlers } from '../handler.js';
import { withBody } from '../uploads.js';

export const sourceHandlers = ({ sources }: ApiDeps): Handlers<typeof sourceOperations> => ({
  async 'sources.addManifest'({ caller: { account, token }, body }) {
    return sources.addManifest(account.id, await parseManifestRequest(body ?? Buffer.alloc(0)), token.project);
  },

  'sources.addArchive': (request) => receive(request, sources.addArchive),
  'sources.addBlobs': (request) => receive(request, sources.addBlobs),
});

const receive = <T>(
  request: FastifyRequest,
  store: (accountId: string, upload: Upload, scope: string | null) => Promise<T>,
) => withBody(request, (upload) => store(request.caller.account.id, upload, request.caller.token.project));
