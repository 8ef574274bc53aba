import type { Deployment } from '../../src/clients/sdk/index.js';
import { duration } from '../ui/quantities.js';
import { useNow } from '../ui/when.js';

export const STAGES = [
  { stage: 'queued', label: 'Queue', from: 'createdAt' },
  { stage: 'building', label: 'Build', from: 'buildingAt' },
  { stage: 'releasing', label: 'Release', from: 'releasingAt' },
] as const;

/** Milliseconds in each stage, or undefined for one that was not entered. */
export function stageTimes(deployment: Deployment, now = Date.now()) {
  return STAGES.map(({ stage, label, from }, index) => {
    const start = deployment[from];
    const end =
      STAGES.slice(index + 1)
        .map((later) => deployment[later.from])
        .find(Boolean) ?? deployment.finishedAt;
    const ms = start ? Math.max(0, (end ? Date.parse(end) : now) - Date.parse(start)) : undefined;
    return { stage, label, ms };
  });
}

export const totalTime = (deployment: Deployment) => stageTimes(deployment).reduce((sum, { ms = 0 }) => sum + ms, 0);

export function Stages({ deployment }: { deployment: Deployment }) {
  const { status, finishedAt, kind } = deployment;
  const times = stageTimes(deployment, useNow(finishedAt ? null : 1000));
  const succeeded = status === 'succeeded';
  const reached = succeeded ? times.length : times.findLastIndex(({ ms }) => ms !== undefined);
  const here = status === 'failed' ? 'bad' : finishedAt ? 'quiet' : 'busy';
  return (
    <ol className="stages" aria-label="Stages">
      {times.map(({ stage, label, ms }, index) => (
        <li
          key={stage}
          className={index < reached ? 'good' : index === reached ? here : 'ahead'}
          aria-current={index === reached ? 'step' : undefined}
        >
          {label}
          {ms !== undefined && (
            <span>{duration(index === reached && !finishedAt ? Math.max(1000, ms - (ms % 1000)) : ms)}</span>
          )}
        </li>
      ))}
      <li className={succeeded ? 'good' : 'ahead'}>{kind === 'unpublish' || kind === 'delete' ? 'Offline' : 'Live'}</li>
    </ol>
  );
}
