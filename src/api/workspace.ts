import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import { z } from 'zod';
import { ShiponceError } from '../errors/error.js';
import type { App } from './app.js';

const root = fileURLToPath(new URL('../../dist/web', import.meta.url));

/** Published apps are untrusted neighbours: they may not frame the workspace, script it or keep a handle on it. */
const ISOLATION = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'origin-agent-cluster': '?1',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
};

const assetParams = z.object({ file: z.string().regex(/^\w[\w.-]{0,99}$/) });

/** Serves the built workspace. Its pages live in the URL's fragment, so no other path is claimed. */
export async function workspaceRoutes(app: App): Promise<void> {
  const built = existsSync(root);
  if (built) await app.register(fastifyStatic, { root, serve: false, preCompressed: true });

  const requireBuilt = async () => {
    if (!built) throw new ShiponceError('not_found', 'The workspace is not built. Run `npm run build` and restart.');
  };
  const options = { config: { access: 'public' }, preHandler: requireBuilt } as const;

  app.get('/', { ...options, schema: { hide: true } }, (_request, reply) =>
    reply.headers(ISOLATION).sendFile('index.html'),
  );
  app.get('/assets/:file', { ...options, schema: { hide: true, params: assetParams } }, (request, reply) =>
    reply.headers(ISOLATION).sendFile(`assets/${request.params.file}`, { immutable: true, maxAge: '1y' }),
  );
}
