import type { FastifyRequest } from 'fastify';
import { cancel } from '../../claim/cancel.js';
import { Following } from '../../claim/follow.js';
import { logTail, logText } from '../../claim/logs.js';
import type { deploymentOperations } from '../../contract/operations/deployments.js';
import { isFinal } from '../../contract/statuses.js';
import { covers } from '../../identity/caller.js';
import { listDeployments, locateDeployment, noSuchDeployment } from '../../projects/deployment-views.js';
import { findProject } from '../../projects/rows.js';
import { projectOf } from '../claiming.js';
import type { ApiDeps } from '../deps.js';
import { eventFrames } from '../event-frames.js';
import type { Handlers } from '../handler.js';

const LONGEST_WAIT_SECONDS = 600;

export function deploymentHandlers({ publishing }: ApiDeps): Handlers<typeof deploymentOperations> {
  const { database, urlOf } = publishing;
  const following = new Following(publishing);

  /** A deployment that the caller may not see is answered exactly as one that does not exist. */
  async function visible({ caller, params }: FastifyRequest<{ Params: { id: string } }>) {
    const { deployment, accountId } = await locateDeployment(database, params.id, urlOf);
    if (accountId !== caller.account.id || !covers(caller, deployment.project)) throw noSuchDeployment(params.id);
    return deployment;
  }

  return {
    async 'deployments.list'(request) {
      const { limit, cursor } = request.query;
      return listDeployments(publishing, await findProject(database, projectOf(request)), { limit, before: cursor });
    },

    async 'deployments.get'(request, { whileOpen }) {
      const deployment = await visible(request);
      const { wait } = request.query;
      if (wait === 0 || isFinal(deployment.status)) return { deployment };
      return { deployment: await following.wait(deployment.id, whileOpen(Math.min(wait, LONGEST_WAIT_SECONDS))) };
    },

    async 'deployments.events'(request, { whileOpen }) {
      const { id } = await visible(request);
      const signal = whileOpen();
      return eventFrames(request.headers['last-event-id'] ?? 0, (after) => following.events(id, { after, signal }));
    },

    async 'deployments.logs'(request) {
      const { id } = await visible(request);
      const { lines } = request.query;
      return lines ? logTail(database, id, lines) : logText(database, id);
    },

    'deployments.cancel': async (request) => ({ deployment: await cancel(publishing, (await visible(request)).id) }),
  };
}
