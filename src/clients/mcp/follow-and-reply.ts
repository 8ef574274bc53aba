import type { Deployment } from '../../contract/deployments.js';
import type { Answer } from '../sdk/actions.js';
import type { RunOptions } from '../sdk/client.js';
import type { Progress, Result } from '../sdk/follow.js';
import { finalReply } from './final-reply.js';
import type { Call, Reply } from './tool.js';

interface Seen {
  answer?: Answer;
  deployment?: Deployment;
  lost?: boolean;
}

/**
 * Follows a change while the call lasts, and words where it then stands. It answers at once when another publish is
 * running. Leaving never cancels the deployment.
 */
export async function followAndReply(
  tool: string,
  call: Call,
  work: (run: RunOptions) => Promise<Result>,
): Promise<Reply> {
  const leave = new AbortController();
  const signal = AbortSignal.any([call.signal, leave.signal]);
  const seen: Seen = {};
  const onEvent = (event: Progress) => {
    seen.lost = event.type === 'reconnecting';
    if (event.type === 'status' || event.type === 'replaced') seen.deployment = event.deployment;
    if (event.type !== 'answer') return;
    const { answer } = event;
    seen.answer = answer;
    if ('deployment' in answer) seen.deployment = answer.deployment;
    if (answer.outcome === 'queued' || (answer.outcome === 'in_progress' && answer.sameInputs)) leave.abort();
  };
  try {
    return await finalReply(call.client, await work({ signal, onEvent, poll: true }));
  } catch (error) {
    if (!signal.aborted) throw error;
    return interimReply(tool, seen);
  }
}

const waitFor = (id: string) =>
  `Wait for it: call wait_for_deployment with deploymentId "${id}". Do not change files, and do not retry.`;

function interimReply(tool: string, { answer, deployment, lost }: Seen): Reply {
  if (answer?.outcome === 'in_progress' && answer.sameInputs) {
    const { deploymentId } = answer;
    const message = `A publish of these same files is already running as deployment ${deploymentId}. Nothing is wrong. ${waitFor(deploymentId)}`;
    return { outcome: 'already_publishing', live: false, deploymentId, sameInputs: true, message };
  }
  if (!deployment) {
    const why =
      answer?.outcome === 'in_progress'
        ? `Deployment ${answer.deploymentId} is still running on this project, and yours cannot queue behind it.`
        : 'Time ran out before the server confirmed this call.';
    const message = `${why} Call ${tool} again with the same arguments: that is safe, and goes on from here.`;
    return { outcome: 'call_again', live: false, message };
  }
  const facts = { live: false, deploymentId: deployment.id, deployment };
  if (answer?.outcome === 'queued') {
    const message = `A publish is already running (${answer.behind}) with other files. Yours are not live yet: they go next, as deployment ${deployment.id}. Nothing is wrong. ${waitFor(deployment.id)}`;
    return { outcome: 'queued', ...facts, behind: answer.behind, envDiffers: answer.envDiffers, message };
  }
  const state = lost ? 'was still running when the server stopped answering' : 'is still running';
  const message = `Deployment ${deployment.id} ${state} (${deployment.status}), and is not live yet. ${waitFor(deployment.id)}`;
  return { outcome: 'still_running', ...facts, message };
}
