import { z } from 'zod';
import { idSchema } from '../../contract/names.js';
import { project } from './arguments.js';
import { followAndReply } from './follow-and-reply.js';
import { type AddTool, changesLiveApp } from './tool.js';

export function deploymentTools(add: AddTool): void {
  add(
    'wait_for_deployment',
    {
      description: 'Wait for a deployment to end. If the answer is "still running", call this again.',
      input: z.object({ deploymentId: idSchema }),
      annotations: { title: 'Wait for a deployment', readOnlyHint: true },
    },
    ({ deploymentId }, call) =>
      followAndReply('wait_for_deployment', call, (run) => call.client.follow(deploymentId, run)),
  );

  add(
    'rollback',
    {
      description:
        "Bring back an earlier deployment's files and env, with no rebuild. Without deploymentId, each call goes one version further back.",
      input: z.object({
        project,
        deploymentId: idSchema.optional().describe('From list_deployments. Default: the version before the live one.'),
      }),
      annotations: { title: 'Roll back', ...changesLiveApp },
    },
    async ({ project, deploymentId: named }, call) => {
      const deploymentId = named ?? (await call.client.rollbackTarget(project, call)).id;
      const again = `rollback (with deploymentId "${deploymentId}")`;
      const reply = await followAndReply(again, call, (run) => call.client.rollback(project, { deploymentId }, run));
      return { ...reply, rollbackOf: deploymentId, message: `Rolling back to ${deploymentId}. ${reply.message}` };
    },
  );

  add(
    'cancel_deployment',
    {
      description: 'End a deployment that is not live yet. A slow build is no reason to: do it when the user asks.',
      input: z.object({ deploymentId: idSchema }),
      annotations: { title: 'Cancel a deployment', ...changesLiveApp, idempotentHint: true },
    },
    async ({ deploymentId }, { client, signal }) => {
      const deployment = await client.deployments.cancel(deploymentId, { signal });
      const { status } = deployment;
      const message =
        status === 'cancelled'
          ? `Deployment ${deploymentId} is cancelled, and will not go live.`
          : status === 'succeeded' || status === 'releasing'
            ? `Deployment ${deploymentId} was not cancelled: it had already gone live. Use rollback to undo it.`
            : `Deployment ${deploymentId} had already ended: ${status}.`;
      return { cancelled: status === 'cancelled', deploymentId, deployment, message };
    },
  );
}
