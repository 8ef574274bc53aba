import type { RunOptions } from '../sdk/client.js';
import type { Progress, Result } from '../sdk/follow.js';
import { CliError } from './cli-error.js';
import { type Display, startDisplay } from './progress.js';

const STAGES: Record<string, string> = { queued: 'Queued', building: 'Building', releasing: 'Releasing' };

/** Shows a change's progress until it ends. Ctrl-C stops the watching and leaves the deployment running. */
export async function followWithProgress(
  work: (run: RunOptions, display: Display) => Promise<Result>,
): Promise<Result> {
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
