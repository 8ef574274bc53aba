import type { Deployment } from '../../contract/deployments.js';
import type { ErrorsAnswer } from '../../contract/incidents.js';
import { roleOf } from '../../contract/service-text.js';
import { causeOf, quoteLog, quoteRequests } from './log-excerpt.js';
import type { Call, Reply } from './tool.js';

export const deploymentLine = ({ number, id, kind, status, live, restorable, error, createdAt }: Deployment) =>
  `#${number} ${id}: ${kind} ${status}${error ? ` (${error.code})` : ''}, ${createdAt}${live ? ', live' : restorable ? ', can be rolled back to' : ''}`;

/** All that an agent needs to tell whether an app is well. */
export async function statusReply(name: string, { client, signal }: Call): Promise<Reply> {
  const [project, env, errors] = await Promise.all([
    client.projects.get(name, { signal }),
    client.env.list(name, { signal }),
    client.projects.errors(name, { signal }),
  ]);
  const { state, url, services, live, running, next, latest } = project;
  const incidents = errors.incidents.filter(({ deploymentId }) => deploymentId === live?.id).slice(0, 3);
  const recent = { incidents, requests: errors.requests };
  const lines = [
    `${project.name} is ${state}${live ? ` at ${url}` : ''}.`,
    live && `Live: ${deploymentLine(live)}`,
    ...services.map((service) => `Service ${service.name}: ${roleOf(service)}, ${service.state}`),
    env.names.length > 0 && `Variables: ${env.names.join(', ')}`,
    live && env.pending.length > 0 && `Changed and not live until a restart or publish: ${env.pending.join(', ')}`,
    running && `Running: ${deploymentLine(running)}. Call wait_for_deployment to wait for it.`,
    next && `Next: ${deploymentLine(next)}`,
    latest?.error && `Latest: ${deploymentLine(latest)}\n${causeOf(latest.error)}\nget_logs has the log.`,
    ...troubleOf(recent),
  ];
  return {
    project,
    env,
    errors: recent,
    message: lines.filter(Boolean).join('\n'),
    warnings: (live ?? latest)?.warnings ?? [],
  };
}

function troubleOf({ incidents, requests }: ErrorsAnswer) {
  return [
    ...incidents.flatMap(({ message, lastAt, output }) => [
      `${message} Last seen ${lastAt}.`,
      output && quoteLog(output, 3000),
    ]),
    requests.length > 0 && `${quoteRequests(requests)}\nget_logs with \`service\` has the app's output.`,
  ];
}
