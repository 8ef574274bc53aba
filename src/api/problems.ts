import { STATUS_CODES } from 'node:http';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { hasZodFastifySchemaValidationErrors } from 'fastify-type-provider-zod';
import { MB } from '../config/storage.js';
import { DatabaseAway } from '../database/database.js';
import { errorCodes } from '../errors/codes.js';
import { isDiskFull } from '../errors/disk-full.js';
import { ShiponceError } from '../errors/error.js';

/** Turns any error into an RFC 9457 problem document. This is the one place where errors become HTTP. */
export function sendProblem(cause: Error, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const { code, message, extra } = explain(cause, request);
  const { status } = errorCodes[code];
  if (status >= 500) request.log.error({ err: cause, url: request.routeOptions.url }, 'A request failed');
  // Closing on a client that is still sending would give it a broken pipe in place of this answer.
  if (status === 413) reply.removeHeader('connection');
  if (code === 'unavailable') reply.header('retry-after', 1);
  return reply
    .status(status)
    .type('application/problem+json')
    .send(
      JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, code, detail: message, ...extra }),
    );
}

export function explain(error: Error & Partial<FastifyError>, request: FastifyRequest): ShiponceError {
  if (error instanceof ShiponceError) return error;
  if (error instanceof DatabaseAway)
    return new ShiponceError('unavailable', 'The database does not answer. Live apps keep serving; try again shortly.');
  if (isDiskFull(error))
    return new ShiponceError('disk_full', "The server's disk is full. Free some space there, then try again.");
  if (hasZodFastifySchemaValidationErrors(error)) {
    const faults = error.validation
      .slice(0, 5)
      .map(({ instancePath, message }) => `${instancePath.slice(1, 200) || error.validationContext}: ${message}`);
    return new ShiponceError('invalid_request', `${faults.join('; ')}. /v1/openapi.json describes every request.`);
  }
  if (error.statusCode === 413) {
    const limit = Math.round((request.routeOptions.bodyLimit ?? 0) / MB);
    return new ShiponceError(
      'source_too_large',
      `This request's body may be ${limit} MB at most. Upload many or large files to /v1/sources, and publish the digest.`,
    );
  }
  if (error.statusCode === 415)
    return new ShiponceError('invalid_request', 'Send the body as JSON, with Content-Type: application/json.');
  if (error.statusCode && error.statusCode < 500)
    return new ShiponceError('invalid_request', `${error.message}. Correct the request and send it again.`);
  return new ShiponceError(
    'internal_error',
    `Shiponce met a fault of its own. The server log has the cause, under request ${request.id}.`,
  );
}
