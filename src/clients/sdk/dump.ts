import { operations } from '../../contract/operations/index.js';
import { ApiError } from './api-error.js';
import { type Abortable, stream } from './call.js';
import { Dropped } from './exchange.js';
import type { Http } from './http.js';

/** A project's database as SQL, as it arrives. It throws if the dump is not whole. */
export async function* streamDump(http: Http, project: string, options: Abortable = {}): AsyncGenerator<string> {
  try {
    yield* stream(http, operations['database.dump'], project, options);
  } catch (error) {
    if (!(error instanceof Dropped)) throw error;
    throw new ApiError('unreachable', `The dump from ${http.url} broke off (${error.message}). Ask for it again.`);
  }
}
