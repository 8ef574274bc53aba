import type { Deployment } from '../../contract/deployments.js';
import { shellWord } from '../../files/shell-word.js';
import type { Client } from '../sdk/client.js';
import { projectOr } from './action.js';
import { CliError } from './cli-error.js';

/** A deployment by its id, or by its number in a project. The project is looked up only for a number. */
export async function findDeployment(client: Client, reference: string, named?: string): Promise<Deployment> {
  const number = Number(/^#?(\d{1,9})$/.exec(reference)?.[1]);
  if (Number.isNaN(number)) {
    const deployment = await client.deployments.get(reference);
    if (named === undefined || named.normalize('NFC') === deployment.project) return deployment;
    throw new CliError('invalid_usage', `${reference} is a deployment of "${deployment.project}", not of "${named}".`);
  }
  const project = await projectOr(client, named);
  const { history } = await import('../sdk/history.js');
  for await (const deployment of history(client.http, project)) if (deployment.number === number) return deployment;
  throw new CliError(
    'not_found',
    `"${project}" has no deployment #${number}. See \`shiponce history ${shellWord(project)}\`.`,
  );
}
