import { z } from 'zod';
import type { Publishing } from '../../claim/publishing.js';
import { pageQuery, projectNameSchema, projectParams, slugSchema } from '../../contract/names.js';
import { type Project, projectAnswer, projectPage, projectPatch, slugAnswer } from '../../contract/projects.js';
import type { ProjectRow } from '../../database/tables/publishing.js';
import { covers } from '../../identity/caller.js';
import { describeProjects, listProjects } from '../../projects/project-views.js';
import { findProject } from '../../projects/rows.js';
import { setSleep } from '../../projects/sleep.js';
import { isSlugAvailable, withRandomSuffix } from '../../projects/slugs.js';
import type { Runtime } from '../../runtimes/runtime.js';
import { appOutput } from '../../supervise/app-output.js';
import type { App } from '../app.js';
import { projectOf } from '../claiming.js';
import { sendStream, whileOpen } from '../streaming.js';

const listQuery = pageQuery.extend({ search: pageQuery.shape.cursor.describe('Part of a name or slug.') });
const outputQuery = z.object({
  lines: z.coerce.number().int().min(1).max(10_000).default(200),
  follow: z.stringbool().optional(),
});

export function projectRoutes(
  app: App,
  { publishing, runtime, closing }: { publishing: Publishing; runtime: Runtime; closing: AbortSignal },
): void {
  const { database } = publishing;
  const config = { access: 'project' } as const;
  const params = projectParams;
  const describe = async (row: ProjectRow) => ({ project: (await describeProjects(publishing, [row]))[0] as Project });

  app.get(
    '/v1/projects',
    { config, schema: { summary: 'Projects, by name', querystring: listQuery, response: { 200: projectPage } } },
    ({ caller, query }) =>
      listProjects(publishing, { ...query, accountId: caller.account.id, only: caller.token.project }),
  );

  app.get(
    '/v1/projects/:project',
    { config, schema: { summary: 'A project', params, response: { 200: projectAnswer } } },
    async (request) => describe(await findProject(database, projectOf(request))),
  );

  app.patch(
    '/v1/projects/:project',
    {
      config,
      schema: { summary: 'Set when an idle app sleeps', params, body: projectPatch, response: { 200: projectAnswer } },
    },
    async (request) => describe(await setSleep(database, projectOf(request), request.body.sleepAfterSeconds)),
  );

  app.get(
    '/v1/projects/:project/previews',
    {
      config,
      schema: { summary: "A project's previews", params, querystring: pageQuery, response: { 200: projectPage } },
    },
    ({ caller, params, query }) =>
      listProjects(publishing, { ...query, accountId: caller.account.id, previewsOf: params.project }),
  );

  app.get(
    '/v1/projects/:project/logs',
    { config, schema: { summary: "The live app's output as text", params, querystring: outputQuery } },
    async (request, reply) => {
      const { id } = await findProject(database, projectOf(request));
      const signal = whileOpen(reply, closing);
      const output = appOutput({ publishing, runtime }, id, {
        lines: request.query.lines,
        follow: request.query.follow ? signal : undefined,
      });
      return sendStream(reply, 'text/plain; charset=utf-8', output, { signal });
    },
  );

  app.get(
    '/v1/slugs/:slug',
    {
      config,
      schema: {
        summary: 'Whether a slug is free for a project',
        params: z.object({ slug: slugSchema }),
        querystring: z.object({ project: projectNameSchema.optional() }),
        response: { 200: slugAnswer },
      },
    },
    async ({ caller, params: { slug }, query: { project } }) => {
      const available = await isSlugAvailable(
        publishing,
        { accountId: caller.account.id, project: project && covers(caller, project) ? project : '' },
        slug,
      );
      return {
        slug,
        url: publishing.urlOf(slug) ?? '',
        available,
        ...(!available && { suggestion: withRandomSuffix(slug) }),
      };
    },
  );
}
