import type { Deployment } from '../../contract/deployments.js';
import { operations } from '../../contract/operations/index.js';
import { type Abortable, method } from './call.js';
import type { Http } from './http.js';

/** Every deployment of a project, newest first, read a page at a time. */
export async function* history(http: Http, project: string, { signal }: Abortable = {}): AsyncGenerator<Deployment> {
  const list = method(http, operations['deployments.list']);
  let cursor: string | undefined;
  do {
    const page = await list(project, { cursor, signal });
    yield* page.deployments;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
}
