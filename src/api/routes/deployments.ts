import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { cancel } from '../../claim/cancel.js';
import { Following } from '../../claim/follow.js';
import { logTail, logText } from '../../claim/logs.js';
import type { Publishing } from '../../claim/publishing.js';
import { deploymentAnswer, deploymentPage } from '../../contract/deployments.js';
import { idParams, pageQuery, projectParams } from '../../contract/names.js';
import { isFinal } from '../../contract/statuses.js';
import { covers } from '../../identity/caller.js';
import { listDeployments, locateDeployment, noSuchDeployment } from '../../projects/deployment-views.js';
import { findProject } from '../../projects/rows.js';
import type { App } from '../app.js';
import { projectOf } from '../claiming.js';
import { eventFrames, NO_NEWS } from '../event-frames.js';
import { sendStream, whileOpen } from '../streaming.js';

const LONGEST_WAIT_SECONDS = 600;

const position = z.coerce.number().int().min(0);

export function deploymentRoutes(
  app: App,
  { publishing, closing }: { publishing: Publishing; closing: AbortSignal },
): void {
  const { database, urlOf } = publishing;
  const config = { access: 'project' } as const;
  const following = new Following(publishing);

  /** Another's deployment is answered exactly as one that does not exist. */
  async function visible({ caller, params }: FastifyRequest<{ Params: { id: string } }>) {
    const { deployment, accountId } = await locateDeployment(database, params.id, urlOf);
    if (accountId !== caller.account.id || !covers(caller, deployment.project)) throw noSuchDeployment(params.id);
    return deployment;
  }

  app.get(
    '/v1/projects/:project/deployments',
    {
      config,
      schema: {
        summary: "A project's history, newest first",
        params: projectParams,
        querystring: pageQuery.extend({ cursor: position.max(2 ** 31 - 1).optional() }),
        response: { 200: deploymentPage },
      },
    },
    async (request) =>
      listDeployments(publishing, await findProject(database, projectOf(request)), {
        limit: request.query.limit,
        before: request.query.cursor,
      }),
  );

  app.get(
    '/v1/deployments/:id',
    {
      config,
      schema: {
        summary: 'A deployment, waiting up to `wait` seconds for its final status',
        params: idParams,
        querystring: z.object({ wait: z.coerce.number().min(0).default(0) }),
        response: { 200: deploymentAnswer },
      },
    },
    async (request, reply) => {
      const deployment = await visible(request);
      if (request.query.wait === 0 || isFinal(deployment.status)) return { deployment };
      const signal = whileOpen(reply, closing, Math.min(request.query.wait, LONGEST_WAIT_SECONDS));
      return { deployment: await following.wait(deployment.id, signal) };
    },
  );

  app.get(
    '/v1/deployments/:id/events',
    {
      config,
      schema: {
        summary: 'Status and log as server-sent events',
        params: idParams,
        headers: z.looseObject({ 'last-event-id': position.optional() }),
      },
    },
    async (request, reply) => {
      const { id } = await visible(request);
      const signal = whileOpen(reply, closing);
      const lastId = request.headers['last-event-id'] ?? 0;
      const frames = eventFrames(lastId, (after) => following.events(id, { after, signal }));
      return sendStream(reply, 'text/event-stream', frames, { signal, keepAlive: NO_NEWS });
    },
  );

  app.get(
    '/v1/deployments/:id/logs',
    {
      config,
      schema: {
        summary: 'The build log as text',
        params: idParams,
        querystring: z.object({ lines: z.coerce.number().int().min(1).optional() }),
      },
    },
    async (request, reply) => {
      const { id } = await visible(request);
      const { lines } = request.query;
      return reply
        .type('text/plain; charset=utf-8')
        .send(await (lines ? logTail(database, id, lines) : logText(database, id)));
    },
  );

  app.post(
    '/v1/deployments/:id/cancel',
    {
      config,
      schema: {
        summary: 'Cancel a deployment, unless it is already live or has ended',
        params: idParams,
        response: { 200: deploymentAnswer },
      },
    },
    async (request) => ({ deployment: await cancel(publishing, (await visible(request)).id) }),
  );
}
