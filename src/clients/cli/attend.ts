import type { Client, RunOptions } from '../sdk/client.js';
import type { Progress, Result } from '../sdk/follow.js';
import type { Report } from './action.js';
import { CliError } from './cli-error.js';
import { typed } from './output.js';
import { type Display, startDisplay } from './progress.js';

const STAGES: Record<string, string> = { queued: 'Queued', building: 'Building', releasing: 'Releasing' };

/** Shows a change's progress until it ends. Ctrl-C stops the watching and leaves the deployment running. */
export async function attend(work: (run: RunOptions, display: Display) => Promise<Result>): Promise<Result> {
  const display = startDisplay();
  const interrupt = new AbortController();
  const stop = () => interrupt.abort();
  let deploymentId: string | undefined;
  const onEvent = (event: Progress) => {
    if (event.type === 'status') deploymentId = event.deployment.id;
    if (event.type === 'answer' && 'deployment' in event.answer) deploymentId = event.answer.deployment.id;
    show(display, event);
  };

  process.once('SIGINT', stop);
  try {
    const result = await work({ signal: interrupt.signal, onEvent }, display);
    display.stop(result.shipped);
    return result;
  } catch (error) {
    display.stop(false);
    const advice = deploymentId
      ? `Deployment ${deploymentId} goes on without this command.\n` +
        `Follow it: shiponce logs --follow --deployment ${deploymentId}\nCancel it: shiponce cancel ${deploymentId}`
      : 'The server had not accepted this yet. Check with `shiponce status`.';
    if (interrupt.signal.aborted) throw new CliError('stopped', `Stopped watching. ${advice}`, { deploymentId });
    if (deploymentId && error instanceof Error) {
      Object.assign(error, { message: `${error.message}\n${advice}`, extra: { deploymentId } });
    }
    throw error;
  } finally {
    process.off('SIGINT', stop);
  }
}

function show(display: Display, event: Progress): void {
  if (event.type === 'log') display.log(event.text);
  if (event.type === 'reconnecting') display.note('The connection was lost. Reconnecting; the deployment goes on.');
  if (event.type === 'replaced')
    display.note(`Deployment ${event.deployment.id} took over the same files. Following it.`);
  const stage = event.type === 'status' && STAGES[event.deployment.status];
  if (stage) display.stage(stage);
  if (event.type !== 'answer') return;

  const { answer } = event;
  if (answer.outcome === 'in_progress') {
    display.note(
      answer.sameInputs
        ? `Already publishing the same thing. Following deployment ${answer.deploymentId}.`
        : `Deployment ${answer.deploymentId} is changing this project. Waiting for it; yours starts afterwards.`,
    );
  } else if (answer.outcome !== 'already_live') {
    const { id, number, kind, slug } = answer.deployment;
    display.note(
      `Deployment #${number} (${id})${slug && kind !== 'delete' && kind !== 'unpublish' ? `, link name ${slug}` : ''}`,
    );
    if (answer.outcome === 'queued') display.note(`Another publish is running (${answer.behind}). Yours goes next.`);
  }
}

/** The report of a change. It fails unless the user's own inputs shipped, and `done` words the case that they did. */
export async function conclude(client: Client, result: Result, done: string): Promise<Report> {
  const { deployment, outcome, shipped, joined, envDiffers } = result;
  const json = { deployment, outcome, alreadyLive: outcome === 'already_live', joined, envDiffers };
  if (shipped) return { json, text: done };

  const name = `Deployment #${deployment.number}`;
  const lines = [
    outcome === 'failed' && `${name} failed (${deployment.error?.code}): ${deployment.error?.message}`,
    outcome === 'cancelled' && `${name} was cancelled, and did not go live.`,
    outcome === 'superseded' &&
      `${name} did not go live: a later change (${deployment.supersededBy}) took its place. Nothing failed. ` +
        `See \`shiponce status ${typed(deployment.project)}\`.`,
  ];
  const project = outcome === 'superseded' ? null : await client.projects.get(deployment.project).catch(() => null);
  if (project?.live) lines.push(`Deployment #${project.live.number} is still live at ${project.url}`);
  return { json, text: lines.filter(Boolean).join('\n'), failed: true };
}

export const liveAt = ({ outcome, deployment }: Result) =>
  deployment.live
    ? `${outcome === 'already_live' ? 'Already live' : 'Live'} at ${deployment.url}`
    : `Went live at ${deployment.url}, and a later change has since replaced it.`;
