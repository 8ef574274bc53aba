import { type Input, type Operation, type Operations, parameterNames } from '../../contract/operation.js';
import { type ActionOptions, type Answer, ask } from './actions.js';
import { type Method, method, type PathArguments, type Query } from './call.js';
import { carryOut, type FollowOptions, type Result } from './follow.js';
import type { Http } from './http.js';

export type RunOptions = FollowOptions & ActionOptions;

type InputArguments<Op, Without extends string> = Op extends { body: unknown }
  ? [body: Omit<Input<Op, 'body'>, Without>]
  : Op extends { query: unknown }
    ? [query?: Query<Op>]
    : [];

type Starting<Op extends Operation> = (
  ...args: [...PathArguments<Op>, ...InputArguments<Op, never>, options?: ActionOptions]
) => Promise<Answer>;

type Following<Op extends Operation> = (
  ...args: [...PathArguments<Op>, ...InputArguments<Op, 'ifBusy'>, options?: RunOptions]
) => Promise<Result>;

type GroupOf<Name> = Name extends `${infer Group}.${string}` ? Group : never;

/** Turns `{ 'env.list': T }` into `{ env: { list: T } }`. */
type Grouped<Flat> = { [Name in keyof Flat as Exclude<Name, `${string}.${string}`>]: Flat[Name] } & {
  [Group in GroupOf<keyof Flat>]: {
    [Name in keyof Flat as Name extends `${Group}.${infer Own}` ? Own : never]: Flat[Name];
  };
};

export type Methods<Ops extends Operations> = Grouped<{
  [Name in keyof Ops as Ops[Name] extends { answer: 'events' } ? never : Name]: Ops[Name] extends { claim: string }
    ? Following<Ops[Name]>
    : Method<Ops[Name]>;
}> & {
  start: Grouped<{ [Name in keyof Ops as Ops[Name] extends { claim: string } ? Name : never]: Starting<Ops[Name]> }>;
};

/**
 * A method for each operation, under its name. One that takes the claim follows the change to its end, and has a twin
 * under `start` that gives the first answer. An event stream has no method, as it needs code that resumes it.
 */
export function methodsOf<Ops extends Operations>(http: Http, operations: Ops): Methods<Ops> {
  const methods = { start: {} };
  for (const [name, operation] of Object.entries(operations)) {
    if (operation.claim) {
      place(methods, name, following(http, operation));
      place(methods.start, name, starting(http, operation));
    } else if (operation.answer !== 'events') place(methods, name, method(http, operation));
  }
  return methods as Methods<Ops>;
}

function place(methods: Record<string, object>, name: string, value: object): void {
  const [group = name, own] = name.split('.');
  methods[group] = own === undefined ? value : { ...methods[group], [own]: value };
}

const starting =
  (http: Http, operation: Operation) =>
  (...args: unknown[]) => {
    const { options, ...change } = changeOf(operation, args);
    return ask(http, change, options);
  };

const following =
  (http: Http, operation: Operation) =>
  (...args: unknown[]) => {
    const { options, ...change } = changeOf(operation, args);
    if (operation.claim === 'queues') change.input = { ...change.input, ifBusy: 'queue' };
    return carryOut(http, (action) => ask(http, change, action), options);
  };

function changeOf(operation: Operation, args: unknown[]) {
  const parameters = parameterNames(operation).map(() => args.shift());
  const input = operation.body || operation.query ? (args.shift() as object | undefined) : undefined;
  return { operation, parameters, input, options: args[0] as RunOptions | undefined };
}
