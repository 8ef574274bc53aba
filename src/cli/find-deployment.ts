import type { Client } from '../client/client.js';
import type { Deployment } from '../contract/deployments.js';
import { projectOr } from './action.js';
import { CliError } from './cli-error.js';
import { typed } from './output.js';

/** A deployment by its id, or by its number in a project. The project is looked up only for a number. */
export async function findDeployment(client: Client, reference: string, named?: string): Promise<Deployment> {
  const number = Number(/^#?(\d{1,9})$/.exec(reference)?.[1]);
  if (Number.isNaN(number)) {
    const deployment = await client.deployments.get(reference);
    if (named === undefined || named.normalize('NFC') === deployment.project) return deployment;
    throw new CliError('invalid_usage', `${reference} is a deployment of "${deployment.project}", not of "${named}".`);
  }
  const project = await projectOr(client, named);
  let cursor: string | undefined;
  do {
    const page = await client.deployments.list(project, { cursor, limit: 200 });
    const found = page.deployments.find((deployment) => deployment.number === number);
    if (found) return found;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  throw new CliError(
    'not_found',
    `"${project}" has no deployment #${number}. See \`shiponce history ${typed(project)}\`.`,
  );
}
