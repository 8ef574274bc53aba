import { z } from 'zod';
import type { Domain } from '../../contract/domains.js';
import { ShiponceError } from '../../errors/error.js';
import { project, service } from './arguments.js';
import { followAndReply } from './follow-and-reply.js';
import { quoteLog } from './log-excerpt.js';
import { type AddTool, changesLiveApp } from './tool.js';

/** A call must be answered within 35 s. */
const COMMAND_SECONDS = 30;

const domainLine = ({ name, url, verified, proof, certificate }: Domain) =>
  verified
    ? `${name} is verified. With its DNS pointing at this server, the app is at ${url}${certificate.error ? ` Its certificate failed: ${certificate.error}` : ''}`
    : `${name} is not served yet. Ask the user to point it at this server and to add the DNS record ${proof.name} ${proof.type} ${proof.value} and then call domains with action "verify".`;

/** The tools that look after a project between publishes. */
export function appTools(add: AddTool): void {
  add(
    'set_env',
    {
      description:
        "Set or remove a project's environment variables, also before its first publish. Values are never shown again. Ask the user for keys of other services; never make one up.",
      input: z.object({
        project,
        set: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
        remove: z.array(z.string()).default([]).describe('Names.'),
      }),
      annotations: { title: 'Set variables', ...changesLiveApp, idempotentHint: true },
    },
    async ({ project, set, remove }, { client, signal }) => {
      const patch = [...remove.map((name) => [name, null]), ...set.map(({ name, value }) => [name, value])];
      if (patch.length === 0)
        throw new ShiponceError('invalid_request', 'Give `set` or `remove`. get_status lists the names.');
      const { names, pending } = await client.env.update(project, Object.fromEntries(patch), { signal });
      const next =
        pending.length > 0
          ? ` Changes to ${pending.join(', ')} apply at the next publish, or call restart to apply them to the live app.`
          : '';
      return { names, pending, message: `${project} has ${names.join(', ') || 'no variables'}.${next}` };
    },
  );

  add(
    'restart',
    {
      description: 'Start the live app again from its live files, applying changed variables.',
      input: z.object({ project, service: service.describe('Default: all of them.') }),
      annotations: { title: 'Restart', ...changesLiveApp },
    },
    ({ project, service }, call) =>
      followAndReply('restart', call, (run) => call.client.restart(project, { service }, run)),
  );

  add(
    'run_command',
    {
      description: `Run a command once in the live app, with its variables, files and database, for ${COMMAND_SECONDS} s at most. Put migrations in "release" in shiponce.json instead, where they are rehearsed first.`,
      input: z.object({
        project,
        command: z
          .array(z.string())
          .min(1)
          .describe('The program and its arguments. For a shell: ["sh", "-c", "..."].'),
        service: service.describe("Default: the app's server."),
        input: z.string().optional().describe('Its standard input.'),
      }),
      annotations: { title: 'Run a command', ...changesLiveApp, openWorldHint: true },
    },
    async ({ project, ...body }, { client, signal }) => {
      const asked = client.runs.exec(project, { ...body, timeoutSeconds: COMMAND_SECONDS }, { signal });
      const answer = await asked.catch((error) => (signal.aborted ? undefined : Promise.reject(error)));
      if (!answer) {
        const message =
          'Time ran out before the command ended, and it may have done part of its work. Check what it changed before you run it again.';
        return { isError: true, code: 'unreachable', message };
      }
      const { run, output } = answer;
      const ending =
        run.status === 'succeeded'
          ? 'The command succeeded.'
          : `The command did not succeed (${run.status}). ${run.reason ?? ''}`;
      return {
        isError: run.status !== 'succeeded',
        run,
        message: `${ending}\n\n${output.trim() ? quoteLog(output, 30_000) : 'It printed nothing.'}`,
      };
    },
  );

  add(
    'domains',
    {
      description: "List, add, verify or remove a project's own domain names.",
      input: z.object({
        project,
        action: z.enum(['list', 'add', 'verify', 'remove']).default('list'),
        name: z.string().min(1).optional().describe('Such as shop.example.com.'),
      }),
      annotations: { title: 'Domains', ...changesLiveApp },
    },
    async ({ project, action, name }, { client, signal }) => {
      if (action === 'list') {
        const domains = await client.domains.list(project, { signal });
        return { domains, message: domains.map(domainLine).join('\n') || 'No domains.' };
      }
      if (name === undefined)
        throw new ShiponceError('invalid_request', `Give the \`name\` of the domain to ${action}.`);
      const domain = await client.domains[action](project, name, { signal });
      return domain ? { domain, message: domainLine(domain) } : { message: `${name} is removed.` };
    },
  );
}
