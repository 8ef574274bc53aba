import { ApiError, type Client, hasCode } from '../sdk/index.js';
import type { Knowledge } from './state.js';

/** What one reading teaches. A project that does not exist yet and a server that is away are not errors. */
export async function readProject(client: Client, name: string, signal: AbortSignal): Promise<Partial<Knowledge>> {
  try {
    return { project: await client.projects.get(name, { signal }) };
  } catch (error) {
    if (hasCode(error, 'not_found')) return { project: null };
    const denied = error instanceof ApiError && error.status >= 400 && error.status < 500 && error.status !== 429;
    return denied ? { denied: error } : { reconnecting: true };
  }
}
