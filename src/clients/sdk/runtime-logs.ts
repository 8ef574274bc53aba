import { operations } from '../../contract/operations/index.js';
import { ApiError } from './api-error.js';
import { type Abortable, type Query, stream } from './call.js';
import { Dropped } from './exchange.js';
import type { Http } from './http.js';

export type LogOptions = Abortable & Omit<Query<(typeof operations)['projects.logs']>, 'follow'>;

/** The running app's last `lines` of output and then what it prints, through restarts and republishes. */
export async function* followLogs(http: Http, project: string, options: LogOptions = {}): AsyncGenerator<string> {
  try {
    yield* stream(http, operations['projects.logs'], project, { ...options, follow: true });
  } catch (error) {
    if (!(error instanceof Dropped)) throw error;
    throw new ApiError('unreachable', `The connection to ${http.url} broke (${error.message}). Follow the log again.`);
  }
}
