import { z } from 'zod';
import type { Deployment } from '../../contract/deployments.js';
import { idSchema } from '../../contract/names.js';
import { ShiponceError } from '../../errors/error.js';
import { cursor, project } from './arguments.js';
import { quoteLog, splitError } from './log-excerpt.js';
import type { AddTool } from './tool.js';

const limit = 20;

const line = ({ number, id, kind, status, live, restorable, error, createdAt }: Deployment) =>
  `#${number} ${id}: ${kind} ${status}${error ? ` (${error.code})` : ''}, ${createdAt}${live ? ', live' : restorable ? ', can be rolled back to' : ''}`;

const page = (lines: string[], nextCursor: string | null, ifEmpty: string) =>
  (lines.join('\n') || ifEmpty) + (nextCursor ? `\nFor more, call again with cursor "${nextCursor}".` : '');

export function readTools(add: AddTool): void {
  add(
    'get_status',
    {
      description: "A project's URL, what is live and what is publishing.",
      input: z.object({ project }),
      annotations: { title: 'Project status', readOnlyHint: true },
    },
    async (input, { client, signal }) => {
      const project = await client.projects.get(input.project, { signal });
      const { name, state, url, live, running, next, latest } = project;
      const lines = [
        `${name} is ${state}${live ? ` at ${url}` : ''}.`,
        live && `Live: ${line(live)}`,
        running && `Running: ${line(running)}. Call wait_for_deployment to wait for it.`,
        next && `Next: ${line(next)}`,
        latest?.error && `Latest: ${line(latest)}\n${splitError(latest.error.message).cause} get_logs has the log.`,
      ];
      return { project, message: lines.filter(Boolean).join('\n'), warnings: (live ?? latest)?.warnings ?? [] };
    },
  );

  add(
    'get_logs',
    {
      description: "The end of a deployment's build log, or of a running app's output.",
      input: z.object({
        deploymentId: idSchema.optional().describe('For its build log.'),
        project: project.optional().describe('For its latest build log, or with `runtime` its output.'),
        runtime: z.boolean().default(false).describe('What the running app prints.'),
        lines: z.number().int().min(1).max(1000).default(100),
      }),
      annotations: { title: 'Logs', readOnlyHint: true },
    },
    async ({ deploymentId, project, runtime, lines }, { client, signal }) => {
      const quoted = (log: string) => (log.trim() ? quoteLog(log, 30_000) : 'The log is empty.');
      if (runtime && project) return { message: quoted(await client.projects.logs(project, { lines, signal })) };
      if (runtime || !(project || deploymentId)) {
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
      return { deployments, nextCursor, message: page(all.map(line), nextCursor, 'No deployments.') };
    },
  );
}
