import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Input, Operation, Operations, Output, ParameterNames } from '../contract/operation.js';
import type { ClaimOutcome } from './claiming.js';

/** A request that has passed its operation's `access` and schemas. */
type RequestOf<Op extends Operation> = FastifyRequest<{
  Params: Record<ParameterNames<Op['path']>[number], string>;
  Querystring: Output<Op, 'query'>;
  Headers: Output<Op, 'headers'>;
  Body: Op extends { unparsed: true } ? Buffer | undefined : Output<Op, 'body'>;
}>;

/** Text is given whole, or in pieces, which are sent as they come. */
type AnswerOf<Op> = Op extends { claim: string }
  ? ClaimOutcome
  : Op extends { answer: 'text' | 'events' }
    ? string | AsyncIterable<string>
    : Input<Op, 'answer', void>;

export interface Answering {
  /** For headers. The status and the body come from the definition and from what the handler returns. */
  reply: FastifyReply;
  /** A signal that aborts when the client goes, the server begins to stop, or the time is up. */
  whileOpen(seconds?: number): AbortSignal;
}

/** One handler for each of these operations. */
export type Handlers<Ops extends Operations> = {
  [Name in keyof Ops]: (request: RequestOf<Ops[Name]>, answering: Answering) => Promise<AnswerOf<Ops[Name]>>;
};
