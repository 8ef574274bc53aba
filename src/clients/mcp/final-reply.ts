import type { Deployment } from '../../contract/deployments.js';
import type { Project } from '../../contract/projects.js';
import type { Client } from '../sdk/client.js';
import type { Result } from '../sdk/follow.js';
import { causeOf, quoteLog, splitError } from './log-excerpt.js';
import type { Reply } from './tool.js';

const OPERATOR = 'Your files are not at fault. Tell the user that whoever runs the server must act on the message.';
const NOT_THE_FILES = 'Your files are not at fault. Publish them again unchanged; if that fails too, tell the user.';

const WHAT_TO_TRY: Record<string, string> = {
  nothing_to_publish: 'Publish a folder with index.html, package.json or a Dockerfile at its top.',
  health_check_failed: 'Make the app answer HTTP on the PORT and HOST environment variables, then publish again.',
  data_loss_refused:
    'Change the migration so that it keeps the data. Only if the user agrees to lose what is listed, publish again with allowDataLoss.',
  drop_not_confirmed:
    'Publish again with `base`, or with every file. Use allowDroppedServices only if the user asked to remove that part.',
  docker_required: 'Publish without a Dockerfile, or ask the user to install Docker on the server.',
  toolchain_missing: OPERATOR,
  isolation_unavailable: OPERATOR,
  disk_full: OPERATOR,
  snapshot_failed: OPERATOR,
  restore_failed: OPERATOR,
  runtime_unavailable: NOT_THE_FILES,
  interrupted: NOT_THE_FILES,
  deploy_failed: NOT_THE_FILES,
};
const FIX_IT =
  'Fix the cause shown above, then publish again. Unless the cause is the network, the same files would fail again.';

/** Words the end of a deployment. `live` is whether visitors get this deployment's files now. */
export async function finalReply(client: Client, { outcome, deployment, envDiffers }: Result): Promise<Reply> {
  const { id, url, live, warnings } = deployment;
  const facts = { outcome, live, deploymentId: id, url: live ? url : null, deployment, envDiffers, warnings };
  if (live) {
    const how = outcome === 'already_live' ? 'These files were already live' : 'Live';
    const env = envDiffers?.length ? ` It runs with its own env, which differs in: ${envDiffers.join(', ')}.` : '';
    return { ...facts, message: `${how} at ${url} (deployment ${id}).${env}` };
  }

  const signal = AbortSignal.timeout(3000);
  const [project, log] = await Promise.all([
    client.projects.get(deployment.project, { signal }).catch(() => undefined),
    outcome === 'failed' ? client.deployments.logs(id, { lines: 40, signal }).catch(() => '') : '',
  ]);
  const visitors = project ? whatIsLive(project) : 'Call get_status to see what is live.';

  if (outcome === 'failed') return { ...facts, isError: true, message: failure(deployment, log, visitors) };
  // A rollback or a forced publish puts the same files live under another id.
  if (project?.live?.source && project.live.inputs === deployment.inputs) {
    const message = `Deployment ${id} ended (${outcome}), and the same files are live. ${visitors}`;
    return { ...facts, live: true, url: project.url, message };
  }
  return { ...facts, message: `${notLive(deployment)} ${visitors}` };
}

function whatIsLive({ live, url, parent }: Project): string {
  const served = live && `Deployment ${live.id} is live at ${url}.`;
  if (parent === null) return served ?? 'Nothing is live for this project.';
  return `${served ?? 'The preview is not served.'} The live app of "${parent}" is not affected.`;
}

function notLive({ id, status, kind, supersededBy }: Deployment): string {
  if (status === 'cancelled')
    return `Deployment ${id} was cancelled. Its files are not live. Ask the user before publishing again.`;
  if (status === 'superseded') {
    return `Deployment ${id} was superseded by a later change (${supersededBy}), so its files are not live. Nothing failed. Publish again only if the user wants these files in place of the later ones.`;
  }
  return kind === 'delete' || kind === 'unpublish'
    ? `Deployment ${id} (${kind}) succeeded. It published no files.`
    : `Deployment ${id} went live, but a later change has replaced it, so its files are not live now.`;
}

function failure({ id, kind, error }: Deployment, log: string, visitors: string): string {
  const { output } = splitError(error?.message ?? '');
  const advice = error?.variables
    ? `Call set_env with ${error.variables.join(', ')}. Ask the user for a value that you do not know.`
    : (WHAT_TO_TRY[error?.code ?? ''] ?? FIX_IT);
  const end = log.trim() || output;
  return [
    `Deployment ${id} failed at the ${error?.stage} stage (${error?.code}). Its files are not live. ${visitors}`,
    error && causeOf(error),
    end && quoteLog(end, 6000),
    `What to try: ${advice} get_logs has more of the log.`,
    kind === 'publish' &&
      error?.code !== 'drop_not_confirmed' &&
      `To build on these files, publish with base "${id}" and only the \`files\` that change, if any.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
