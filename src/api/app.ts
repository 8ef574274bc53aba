import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import type { Caller } from '../identity/caller.js';

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

/**
 * Who may call a route. `project` admits every token, but one that is scoped to a project gets 404 where the
 * `:project` parameter names another; routes with no such parameter check the scope themselves. `account` needs a
 * token for the whole account, and `admin` such a token of the admin's account.
 */
export type Access = 'public' | 'project' | 'account' | 'admin';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Unset means `admin`. */
    access?: Access;
  }
  interface FastifyRequest {
    /** Set on every route that is not public. */
    caller: Caller;
  }
}
