import { z } from 'zod';
import { idSchema } from '../../contract/names.js';
import { ShiponceError } from '../../errors/error.js';
import { cursor, project, service } from './arguments.js';
import { quoteLog } from './log-excerpt.js';
import { deploymentLine, statusReply } from './status-reply.js';
import type { AddTool, Call } from './tool.js';

const limit = 20;

const page = (lines: string[], nextCursor: string | null, ifEmpty: string) =>
  (lines.join('\n') || ifEmpty) + (nextCursor ? `\nFor more, call again with cursor "${nextCursor}".` : '');

async function outputOf({ client, signal }: Call, project: string, service: string | undefined, lines: number) {
  const { services } = await client.projects.get(project, { signal });
  if (!services.some(({ name, type }) => name === service && type === 'schedule'))
    return client.projects.logs(project, { service, lines, signal });
  const { runs } = await client.runs.list(project, { service, signal });
  const run = runs.find(({ kind, startedAt }) => kind === 'schedule' && startedAt);
  return run
    ? `${await client.runs.output(run.id, { signal })}\n[started ${run.startedAt}, ${run.status}] ${run.reason ?? ''}`
    : '';
}

export function readTools(add: AddTool): void {
  add(
    'get_status',
    {
      description:
        "A project's URL, services and variable names, what is publishing, and recent crashes and failed requests.",
      input: z.object({ project }),
      annotations: { title: 'Project status', readOnlyHint: true },
    },
    ({ project }, call) => statusReply(project, call),
  );

  add(
    'get_logs',
    {
      description: "The end of a deployment's build log, or of a running app's output.",
      input: z.object({
        deploymentId: idSchema.optional().describe('For its build log.'),
        project: project.optional().describe('For its latest build log, or with `runtime` its output.'),
        runtime: z.boolean().default(false).describe('What the running app prints.'),
        service: service.describe("What this service of the project prints; for a schedule, its last run's output."),
        lines: z.number().int().min(1).max(1000).default(100),
      }),
      annotations: { title: 'Logs', readOnlyHint: true },
    },
    async ({ deploymentId, project, runtime, service, lines }, call) => {
      const { client, signal } = call;
      const quoted = (log: string) => (log.trim() ? quoteLog(log, 30_000) : 'The log is empty.');
      if ((runtime || service) && project) return { message: quoted(await outputOf(call, project, service, lines)) };
      if (runtime || service || !(project || deploymentId)) {
        throw new ShiponceError('invalid_request', 'Give `project`, or `deploymentId` for a build log.');
      }
      const state = project && !deploymentId ? await client.projects.get(project, { signal }) : undefined;
      const id = deploymentId ?? (state?.running ?? state?.latest)?.id;
      if (!id) return { message: `${project} has no deployments yet.` };
      return { deploymentId: id, message: quoted(await client.deployments.logs(id, { lines, signal })) };
    },
  );

  add(
    'list_projects',
    {
      description: 'Projects, with their state and URL.',
      input: z.object({ search: z.string().max(100).optional().describe('Part of a name.'), cursor }),
      annotations: { title: 'List projects', readOnlyHint: true },
    },
    async (input, { client, signal }) => {
      const { projects: all, nextCursor } = await client.projects.list({ ...input, limit, signal });
      const projects = all.map(({ name, state, url, running }) => ({ name, state, url, running: running?.id ?? null }));
      const lines = projects.map(({ name, state, url, running }) =>
        [`${name}: ${state}`, url, running && `publishing ${running}`].filter(Boolean).join(', '),
      );
      return { projects, nextCursor, message: page(lines, nextCursor, 'No projects.') };
    },
  );

  add(
    'list_deployments',
    {
      description: "A project's history, newest first.",
      input: z.object({ project, cursor }),
      annotations: { title: 'List deployments', readOnlyHint: true },
    },
    async ({ project, cursor }, { client, signal }) => {
      const { deployments: all, nextCursor } = await client.deployments.list(project, { cursor, limit, signal });
      const deployments = all.map(({ id, number, kind, status, live, restorable }) => ({
        id,
        number,
        kind,
        status,
        live,
        restorable,
      }));
      return { deployments, nextCursor, message: page(all.map(deploymentLine), nextCursor, 'No deployments.') };
    },
  );
}
