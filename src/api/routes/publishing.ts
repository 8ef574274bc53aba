import { z } from 'zod';
import { publish, publishPreview } from '../../claim/publish.js';
import type { Publishing } from '../../claim/publishing.js';
import { rerelease, rollback } from '../../claim/rerelease.js';
import { deleteProject, unpublish } from '../../claim/take-offline.js';
import { previewBody, publishBody, renameBody, rollbackBody, type Source } from '../../contract/deployments.js';
import { PREVIEW_MARK } from '../../contract/names.js';
import { ShiponceError } from '../../errors/error.js';
import type { Caller } from '../../identity/caller.js';
import type { Sources } from '../../sources/sources.js';
import type { App } from '../app.js';
import { claimingSchema, claimRequestOf, sendOutcome, trustOf } from '../claiming.js';

/** Inline files are held in memory. Archives and the manifest protocol are streamed, and may be far larger. */
export const INLINE_BODY_LIMIT = 32 * 2 ** 20;

/** Every route that changes what is live. */
export function publishingRoutes(
  app: App,
  { publishing, sources }: { publishing: Publishing; sources: Sources },
): void {
  const config = { access: 'project' } as const;

  async function store({ account, token }: Caller, project: string, source: Source): Promise<string> {
    if (project.includes(PREVIEW_MARK)) {
      throw new ShiponceError(
        'invalid_request',
        `"${PREVIEW_MARK}" marks previews, so a project's name may not hold it. Choose another name, or use the project's previews route.`,
      );
    }
    if ('files' in source) return sources.addFiles(account.id, source.files);
    await sources.keep(account.id, source.digest, token.project);
    return source.digest;
  }

  app.post(
    '/v1/projects/:project/publish',
    {
      config,
      bodyLimit: INLINE_BODY_LIMIT,
      schema: { ...claimingSchema, summary: 'Publish files, creating the project if it is new', body: publishBody },
    },
    async (request, reply) => {
      const claim = claimRequestOf(request);
      const source = await store(request.caller, claim.project, request.body.source);
      return sendOutcome(
        reply,
        await publish(publishing, { ...claim, ...request.body, source, trust: trustOf(request.caller) }),
      );
    },
  );

  app.post(
    '/v1/projects/:project/previews',
    {
      config,
      bodyLimit: INLINE_BODY_LIMIT,
      schema: { ...claimingSchema, summary: 'Publish files to a separate URL that expires', body: previewBody },
    },
    async (request, reply) => {
      const claim = claimRequestOf(request);
      const source = await store(request.caller, claim.project, request.body.source);
      return sendOutcome(
        reply,
        await publishPreview(publishing, { ...claim, ...request.body, source, trust: trustOf(request.caller) }),
      );
    },
  );

  app.post(
    '/v1/projects/:project/rollback',
    {
      config,
      schema: { ...claimingSchema, summary: "Restore a deployment's files and env, with no build", body: rollbackBody },
    },
    async (request, reply) =>
      sendOutcome(reply, await rollback(publishing, { ...claimRequestOf(request), ...request.body })),
  );

  app.post(
    '/v1/projects/:project/rename',
    { config, schema: { ...claimingSchema, summary: 'Move the live app to another slug', body: renameBody } },
    async (request, reply) =>
      sendOutcome(reply, await rerelease(publishing, { ...claimRequestOf(request), ...request.body })),
  );

  app.post(
    '/v1/projects/:project/unpublish',
    {
      config,
      schema: { ...claimingSchema, summary: 'Take the app offline, keeping its slug, env, volume and history' },
    },
    async (request, reply) => sendOutcome(reply, await unpublish(publishing, claimRequestOf(request))),
  );

  app.delete(
    '/v1/projects/:project',
    {
      config,
      schema: {
        ...claimingSchema,
        summary: 'Delete the project and its previews',
        querystring: z.object({ deleteVolume: z.stringbool().optional() }),
      },
    },
    async (request, reply) => {
      // A project's token may sit in a browser, and nothing brings a deleted project back.
      if (request.caller.token.project === request.params.project) {
        throw new ShiponceError(
          'forbidden',
          "A project's own token cannot delete it. Use a token for the whole account, or unpublish.",
        );
      }
      return sendOutcome(reply, await deleteProject(publishing, { ...claimRequestOf(request), ...request.query }));
    },
  );
}
