import type { FastifyReply, FastifyRequest, FastifySchema } from 'fastify';
import { validatorCompiler } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { fillPath, type Operation, type Operations, parameterNames } from '../contract/operation.js';
import { problemSchema } from '../contract/problem.js';
import * as schemas from '../contract/schemas.js';
import type { App } from './app.js';
import { type ClaimOutcome, sendOutcome } from './claiming.js';
import { NO_NEWS } from './event-frames.js';
import type { Answering, Handlers } from './handler.js';
import { sendStream, whileOpen } from './streaming.js';

type AnyHandler = (request: FastifyRequest, answering: Answering) => Promise<unknown>;

const TEXT_TYPES = { text: 'text/plain; charset=utf-8', events: 'text/event-stream' };

/** Adds a route for each operation. */
export function bind<Ops extends Operations>(app: App, operations: Ops, handlers: NoInfer<Handlers<Ops>>): void {
  for (const [name, operation] of Object.entries(operations)) {
    const handler = handlers[name] as unknown as AnyHandler;
    const addTo = (scope: App) =>
      scope.route({
        method: operation.method,
        url: fillPath(operation, (parameter) => `:${parameter}`),
        config: { access: operation.access },
        bodyLimit: operation.bodyLimit,
        schema: schemaOf(name, operation),
        async handler(request, reply) {
          const answering = { reply, whileOpen: (seconds?: number) => whileOpen(reply, seconds) };
          return send(reply, operation, await handler(request, answering));
        },
      });
    if (operation.body === 'bytes') app.register(async (scope: App) => void addTo(leavingBodyUnread(scope)));
    else if (operation.unparsed) app.register(async (scope: App) => void addTo(leavingBodyUnparsed(scope)));
    else addTo(app);
  }
}

function schemaOf(name: string, operation: Operation): FastifySchema {
  const { summary, access, claim, params, query, headers, body } = operation;
  const inPath = parameterNames(operation).map((parameter) => [
    parameter,
    params?.(schemas).shape[parameter] ?? (parameter === 'project' ? schemas.projectNameSchema : schemas.idSchema),
  ]);
  const allHeaders = {
    ...headers?.(schemas).shape,
    ...(claim && { 'idempotency-key': z.string().min(1).max(255).optional() }),
  };
  return {
    operationId: name,
    summary,
    ...(access === 'public' && { security: [] }),
    ...(inPath.length > 0 && { params: z.object(Object.fromEntries(inPath)) }),
    ...(query && { querystring: query(schemas) }),
    ...((headers || claim) && { headers: z.looseObject(allHeaders) }),
    ...(typeof body === 'function' && { body: body(schemas) }),
    response: responsesOf(operation),
  };
}

function responsesOf({ claim, answer, status = 200 }: Operation) {
  if (claim) return { 200: schemas.acceptedSchema, 202: schemas.acceptedSchema, 409: problemSchema };
  const nothing = { 204: z.undefined().describe('Done.') };
  if (answer === undefined) return nothing;
  if (typeof answer === 'string') return { [status]: { content: { [TEXT_TYPES[answer]]: { schema: z.string() } } } };
  const schema = answer(schemas);
  return schema instanceof z.ZodOptional ? { [status]: schema.unwrap(), ...nothing } : { [status]: schema };
}

function send(reply: FastifyReply, { claim, answer, status }: Operation, given: unknown): FastifyReply {
  if (claim) return sendOutcome(reply, given as ClaimOutcome);
  if (answer === undefined || given === undefined) return reply.code(204).send();
  reply.code(status ?? 200);
  if (typeof answer === 'function') return reply.send(given);
  if (!reply.hasHeader('content-type')) reply.type(TEXT_TYPES[answer]);
  if (typeof given === 'string') return reply.send(given);
  return sendStream(reply, given as AsyncIterable<string>, answer === 'events' ? NO_NEWS : undefined);
}

function leavingBodyUnread(scope: App): App {
  // curl calls any body a form, and fetch calls it text or nothing. The bytes say what it is.
  scope.addHook('onRequest', async ({ raw: { headers } }) => {
    headers['content-type'] = 'application/octet-stream';
  });
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser('*', (_request, _body, done) => done(null));
  return scope;
}

function leavingBodyUnparsed(scope: App): App {
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser('*', { parseAs: 'buffer' }, async (_request: unknown, body: Buffer) => body);
  scope.setValidatorCompiler<z.ZodType>((route) => (route.httpPart === 'body' ? () => true : validatorCompiler(route)));
  return scope;
}
