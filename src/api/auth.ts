import type { ServerResponse } from 'node:http';
import cors from '@fastify/cors';
import type { FastifyRequest } from 'fastify';
import type { Config } from '../config/config.js';
import type { Access } from '../contract/operation.js';
import { ShiponceError } from '../errors/error.js';
import type { Accounts } from '../identity/accounts.js';
import { type Caller, covers, isAdmin } from '../identity/caller.js';
import type { App } from './app.js';

const RECHECK_MS = 1000;

/** Puts CORS, authentication, the rate limit and each route's `access` in front of the app, before any body is read. */
export async function protect(app: App, { accounts, config }: { accounts: Accounts; config: Config }): Promise<void> {
  if (config.corsOrigins.length > 0) {
    await app.register(cors, {
      origin: config.corsOrigins,
      methods: ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'],
      allowedHeaders: ['Authorization', 'Content-Type', 'Idempotency-Key', 'Shiponce-Client', 'Last-Event-ID'],
      exposedHeaders: ['Retry-After'],
      strictPreflight: false,
      maxAge: 7200,
    });
  }

  app.decorateRequest('caller');
  app.addHook('onRequest', async (request, reply) => {
    const access = accessOf(request);
    if (access === 'public') return;
    reply.header('cache-control', 'no-store');

    const secret = request.headers.authorization?.match(/^Bearer +(\S.*)$/i)?.[1];
    try {
      if (!secret) throw new ShiponceError('unauthorized', 'Send a token, as "Authorization: Bearer TOKEN".');
      request.caller = await accounts.authenticate(secret);
    } catch (error) {
      if (error instanceof ShiponceError && error.code === 'unauthorized') reply.header('www-authenticate', 'Bearer');
      throw error;
    }

    const waitSeconds = await accounts.spendRequest(request.caller);
    if (waitSeconds > 0) {
      reply.header('retry-after', waitSeconds);
      const { requestsPerMinute } = request.caller.account.limits;
      throw new ShiponceError(
        'rate_limited',
        `This account may make ${requestsPerMinute} requests a minute. Try again in ${waitSeconds} s.`,
      );
    }

    authorize(request.caller, access, (request.params as { project?: string }).project);
    if (request.method === 'GET') endWhenRefused(reply.raw, () => accounts.authenticate(secret));
  });
}

function accessOf(request: FastifyRequest): Access {
  // Fastify reads the body even of a request that matches no route.
  if (request.is404) return request.method === 'GET' || request.method === 'HEAD' ? 'public' : 'project';
  return request.routeOptions.config.access ?? 'admin';
}

function authorize(caller: Caller, access: Access, project: string | undefined): void {
  const scope = caller.token.project;
  if (project !== undefined && !covers(caller, project.normalize('NFC'))) {
    throw new ShiponceError('not_found', `This token sees only the project "${scope}". Use another token.`);
  }
  if (access === 'admin' && !isAdmin(caller)) {
    throw new ShiponceError('forbidden', "Only the server's admin may do this. Use an admin token.");
  }
  if (access === 'account' && scope !== null) {
    throw new ShiponceError('forbidden', `This token is only for the project "${scope}". Use an account's token.`);
  }
}

/** A stream of logs or events would otherwise outlive the token that opened it. */
function endWhenRefused(response: ServerResponse, authenticate: () => Promise<Caller>): void {
  if (response.destroyed) return;
  const recheck = setTimeout(async () => {
    await authenticate().catch((error) => {
      if (error instanceof ShiponceError) response.destroy();
    });
    if (!response.destroyed && !response.writableEnded) recheck.refresh();
  }, RECHECK_MS).unref();
  response.once('close', () => clearTimeout(recheck));
}
