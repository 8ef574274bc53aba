import {
  fillPath,
  type Input,
  isRepeatable,
  type Operation,
  type Output,
  type ParameterNames,
  parameterNames,
} from '../../contract/operation.js';
import { ApiError } from './api-error.js';
import type { Http, RequestOptions } from './http.js';

export interface Abortable {
  signal?: AbortSignal;
}

export type CallOptions = Pick<RequestOptions, 'signal' | 'onRetry' | 'headers'>;

type Strings<Names> = { [Index in keyof Names]: string };
export type PathArguments<Op extends Operation> = Strings<ParameterNames<Op['path']>>;

/** The query as a caller writes it. A flag is text in the URL, and a boolean here. */
export type Query<Op> = {
  [Name in keyof Input<Op, 'query'>]: Output<Op, 'query'>[Name & keyof Output<Op, 'query'>] extends boolean | undefined
    ? boolean
    : Input<Op, 'query'>[Name];
};

type Member<Whole, Name> = Whole[Name & keyof Whole];

type BodyArguments<Op> = Op extends { body: 'bytes' }
  ? [body: Uint8Array | Blob]
  : Op extends { argument: infer Name }
    ? [value: Member<Input<Op, 'body'>, Name>]
    : Op extends { body: unknown }
      ? [body: Input<Op, 'body'>]
      : [];

type Arguments<Op extends Operation, Options> = [...PathArguments<Op>, ...BodyArguments<Op>, options?: Options];

type ResultOf<Op> = Op extends { answer: 'text' | 'events' }
  ? string
  : Op extends { result: infer Name }
    ? Member<Output<Op, 'answer'>, Name>
    : Output<Op, 'answer', void>;

/** An operation as a function. A whole answer is awaited, so it does not take `follow`. */
export type Method<Op extends Operation> = (
  ...args: Arguments<Op, Omit<Query<Op>, 'follow'> & CallOptions>
) => Promise<ResultOf<Op>>;

/** Gives the function that sends an operation's request and reads its answer. */
export function method<Op extends Operation>(http: Http, operation: Op): Method<Op> {
  const { method, answer, result } = operation;
  async function call(...args: unknown[]) {
    const [path, request] = requestOf(operation, args);
    if (typeof answer === 'string') return http.text(path, request, method);
    const whole = await http.json<Record<string, unknown>>(method, path, request);
    return result ? whole[result] : whole;
  }
  return call as unknown as Method<Op>;
}

/** The text of an operation's answer as it arrives. Opening it is retried; a later break is thrown as `Dropped`. */
export function stream<Op extends Operation & { answer: 'text' | 'events' }>(
  http: Http,
  operation: Op,
  ...args: Arguments<Op, Query<Op> & CallOptions>
): AsyncGenerator<string> {
  return http.stream(...requestOf(operation, args), operation.method);
}

/** Reads a call's arguments: the path's parameters in order, then the body if there is one, then the options. */
export function requestOf(operation: Operation, args: unknown[]): [path: string, request: RequestOptions] {
  const rest = args.slice(parameterNames(operation).length);
  let taken = 0;
  const path = fillPath(operation, () => segment(args[taken++] as string));
  const body = bodyOf(operation, operation.body && rest.shift());
  const { signal, onRetry, headers, ...others } = (rest[0] ?? {}) as CallOptions;
  // Callers pass on objects that hold more than the query, such as callbacks.
  const query = Object.fromEntries(
    Object.entries(operation.query ? others : {}).filter(([, value]) =>
      ['string', 'number', 'boolean'].includes(typeof value),
    ),
  ) as NonNullable<RequestOptions['query']>;
  const waitSeconds = query.follow ? Infinity : (operation.waitSeconds ?? 0) + Number(query.wait ?? 0);
  const request = { query, signal, onRetry, waitSeconds, repeatable: isRepeatable(operation) };
  return [path, { ...request, ...body, headers: { ...body.headers, ...headers } }];
}

function bodyOf({ method, body, argument }: Operation, given: unknown): RequestOptions {
  if (body === 'bytes') return { body: given as Blob, headers: { 'content-type': 'application/octet-stream' } };
  if (body) return { json: argument ? { [argument]: given } : given };
  return method === 'POST' ? { json: {} } : {};
}

/** A name as one part of a path. URLs resolve dots, which would send the request to another route. */
function segment(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw new ApiError('invalid_request', `"${name}" is not a name or an id. Check it.`);
  return encodeURIComponent(name);
}
