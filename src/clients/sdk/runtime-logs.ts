import { ApiError } from './api-error.js';
import { Dropped } from './exchange.js';
import type { Http } from './http.js';
import { projectPath } from './paths.js';
import type { Abortable } from './resources.js';

/** The running app's last `lines` of output and then what it prints, through restarts and republishes. */
export async function* followLogs(
  http: Http,
  project: string,
  { signal, lines }: Abortable & { lines?: number } = {},
): AsyncGenerator<string> {
  try {
    yield* http.stream(`${projectPath(project)}/logs`, {
      query: { lines, follow: true },
      waitSeconds: Infinity,
      signal,
    });
  } catch (error) {
    if (!(error instanceof Dropped)) throw error;
    throw new ApiError('unreachable', `The connection to ${http.url} broke (${error.message}). Follow the log again.`);
  }
}
