import { failureText } from '../../contract/failure-text.js';
import { shellWord } from '../../files/shell-word.js';
import type { Client } from '../sdk/client.js';
import type { Result } from '../sdk/follow.js';
import type { Report } from './action.js';

/** The report of a change. It fails unless the user's own inputs shipped, and `done` words the case that they did. */
export async function changeReport(client: Client, result: Result, done: string): Promise<Report> {
  const { deployment, outcome, shipped, joined, envDiffers } = result;
  const { warnings } = deployment;
  const json = { deployment, outcome, alreadyLive: outcome === 'already_live', joined, envDiffers };
  if (shipped) return { json, text: done, warnings };

  const name = `Deployment #${deployment.number}`;
  const lines = [
    deployment.error && `${name} failed (${deployment.error.code}): ${failureText(deployment.error)}`,
    deployment.error?.code === 'data_loss_refused' && 'To let that data go, add --allow-data-loss.',
    outcome === 'cancelled' && `${name} was cancelled, and did not go live.`,
    outcome === 'superseded' &&
      `${name} did not go live: a later change (${deployment.supersededBy}) took its place. Nothing failed. ` +
        `See \`shiponce status ${shellWord(deployment.project)}\`.`,
  ];
  const project = outcome === 'superseded' ? null : await client.projects.get(deployment.project).catch(() => null);
  if (project?.live) lines.push(`Deployment #${project.live.number} is still live at ${project.url}`);
  else if (project?.parent) lines.push(`Only the preview is affected: "${project.parent}" itself is as it was.`);
  return { json, text: lines.filter(Boolean).join('\n'), failed: true, warnings };
}

export const liveAt = ({ outcome, deployment }: Result) =>
  deployment.live
    ? `${outcome === 'already_live' ? 'Already live' : 'Live'} at ${deployment.url}`
    : `Went live at ${deployment.url}, and a later change has since replaced it.`;
