import type { z } from 'zod';
import type * as schemas from './schemas.js';

export type Schemas = typeof schemas;

/** A schema, given as a function so that a client can read a definition without loading zod. */
type Lazy<Schema = z.ZodType> = (s: Schemas) => Schema;

/**
 * Who may call an operation. `project` admits every token, but one that is scoped to a project gets 404 where
 * `{project}` in the path names another; an operation with no such parameter checks the scope in its handler. `account`
 * needs a token for the whole account, and `admin` such a token of the admin's account.
 */
export type Access = 'public' | 'project' | 'account' | 'admin';

/**
 * One thing that the API does. Its route, its SDK method, its part of OpenAPI and its row in docs/api.md all come from
 * this. The SDK method takes the path's parameters in order, then the body if there is one, then the query and
 * `signal` as one object.
 */
export interface Operation {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** `{project}` is checked as a project's name, and any other parameter as an id, unless `params` has a schema for it. */
  path: `/${string}`;
  summary: string;
  access: Access;
  /**
   * It changes what is live, so it takes the claim and an `Idempotency-Key`, and answers as publish does. If the
   * project is busy, one that `queues` can go next, and has `ifBusy` in its body. One that `waits` is asked for again.
   * The SDK method takes the body, or else the query, as its argument, and follows the deployment to its end.
   */
  claim?: 'queues' | 'waits';
  /** Whether sending it twice does no harm, so that the SDK may retry it. Default: all but a POST with no claim. */
  repeatable?: boolean;

  params?: Lazy<z.ZodObject>;
  query?: Lazy<z.ZodObject>;
  headers?: Lazy<z.ZodObject>;
  /** JSON, or `bytes`, which the handler reads from the request as they arrive. */
  body?: Lazy | 'bytes';
  /** The most bytes of a JSON body. Default: 1 MiB. */
  bodyLimit?: number;
  /** The handler gets the JSON as bytes and checks it itself, as a large body would hold up the event loop. */
  unparsed?: true;
  /** JSON, plain text or server-sent events. With none, or when an optional one is left out, the status is 204. */
  answer?: Lazy | 'text' | 'events';
  /** Default: 200. */
  status?: 200 | 201 | 202;
  /** How much longer than usual the server may take to answer. A query's `wait` counts too. */
  waitSeconds?: number;

  /** The SDK method takes this one member in place of the whole body. */
  argument?: string;
  /** The SDK method gives this one member in place of the whole answer. */
  result?: string;
}

/** Operations by their name in the SDK: `domains.add` is `client.domains.add`. */
export type Operations = Record<string, Operation>;

type Part = 'query' | 'headers' | 'body' | 'answer';

/** A part of an operation before its schema is applied, and after. `Otherwise` stands for a part with no schema. */
export type Input<Op, P extends Part, Otherwise = unknown> =
  Op extends Record<P, Lazy<infer Schema>> ? z.input<Schema> : Otherwise;
export type Output<Op, P extends Part, Otherwise = unknown> =
  Op extends Record<P, Lazy<infer Schema>> ? z.output<Schema> : Otherwise;

/** The names of a path's parameters, in order. */
export type ParameterNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? [Name, ...ParameterNames<Rest>]
  : [];

export const parameterNames = ({ path }: Operation) => path.match(/(?<={)\w+(?=})/g) ?? [];

/** The path, with each parameter replaced by what `fill` gives for it. */
export const fillPath = ({ path }: Operation, fill: (name: string) => string) =>
  path.replace(/{(\w+)}/g, (_, name) => fill(name));

export const isRepeatable = ({ repeatable, claim, method }: Operation) =>
  repeatable ?? (claim !== undefined || method !== 'POST');
