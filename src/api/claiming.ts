import type { FastifyReply, FastifyRequest } from 'fastify';
import type { ClaimRequest } from '../claim/admit.js';
import type { Outcome } from '../claim/outcome.js';
import type { Trust } from '../contract/release.js';
import { ShiponceError } from '../errors/error.js';
import { type Caller, isAdmin } from '../identity/caller.js';
import type { ProjectRef } from '../projects/rows.js';

export type ProjectRequest = FastifyRequest<{ Params: { project: string } }>;

const CLIENTS = ['cli', 'agent', 'workspace'];

/** What the handler of an operation that takes the claim returns. */
export type ClaimOutcome = Outcome & { envDiffers?: string[] };

export const projectOf = ({ caller, params }: ProjectRequest): ProjectRef => ({
  accountId: caller.account.id,
  project: params.project,
  tokenId: caller.token.id,
});

export function claimRequestOf(request: ProjectRequest): ClaimRequest {
  const via = CLIENTS.find((client) => client === request.headers['shiponce-client']) ?? 'api';
  return {
    ...projectOf(request),
    idempotencyKey: request.headers['idempotency-key'] as string | undefined,
    startedBy: { token: request.caller.token.name, via, address: request.ip },
  };
}

export function trustOf(caller: Caller): Trust {
  if (isAdmin(caller)) return 'admin-token';
  return caller.account.admin ? 'admin-account' : 'tenant';
}

export function sendOutcome(reply: FastifyReply, result: ClaimOutcome): FastifyReply {
  if (result.outcome === 'busy') {
    const { deploymentId, sameInputs } = result;
    const detail = sameInputs
      ? `This is already being published, as deployment ${deploymentId}. Follow that; there is no need to retry.`
      : `Deployment ${deploymentId} is running with other inputs. Wait for it and send this again; a publish can send ifBusy "queue" to go next.`;
    throw new ShiponceError('publish_in_progress', detail, { deploymentId, sameInputs });
  }
  const { outcome, ...answer } = result;
  return outcome === 'accepted' ? reply.code(202).send(answer) : reply.send({ ...answer, alreadyLive: true });
}
