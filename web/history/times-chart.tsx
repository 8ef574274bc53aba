import type { Deployment } from '../../src/clients/sdk/index.js';
import { pathTo } from '../shell/route.js';
import { Card } from '../ui/card.js';
import { duration } from '../ui/quantities.js';
import { STAGES, stageTimes, totalTime } from './stages.js';

const ROUND_SECONDS = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 4, 6, 10, 20, 40, 60, 120, 240, 600, 1200];

/** Recent publish times by stage. `deployments` come newest first. */
export function TimesChart({ deployments }: { deployments: Deployment[] }) {
  const runs = deployments
    .filter(({ buildingAt, status }) => buildingAt && (status === 'succeeded' || status === 'failed'))
    .reverse();
  if (runs.length === 0) return null;
  const longest = Math.max(...runs.map(totalTime));
  const top = ROUND_SECONDS.map((seconds) => seconds * 1000).find((ms) => ms >= longest) ?? longest;
  const legend = (
    <ul className="row legend">
      {STAGES.map(({ stage, label }) => (
        <li key={stage}>
          <i className={`stage-${stage}`} />
          {label}
        </li>
      ))}
    </ul>
  );
  return (
    <Card title="Publish times" aside={legend}>
      <div className="plot">
        {[1, 0.5, 0].map((share) => (
          <span
            key={share}
            data-label={share ? duration(top * share) : '0'}
            style={{ top: `${100 - share * 100}%` }}
            aria-hidden
          />
        ))}
        <ol className="chart" aria-label="Bars">
          {runs.map((run) => (
            <Bar key={run.id} run={run} top={top} />
          ))}
        </ol>
      </div>
    </Card>
  );
}

function Bar({ run, top }: { run: Deployment; top: number }) {
  const times = stageTimes(run).flatMap(({ ms, ...stage }) => (ms === undefined ? [] : { ms, ...stage }));
  const text = `#${run.number} ${run.status}: ${times.map(({ label, ms }) => `${label} ${duration(ms)}`).join(', ')}`;
  return (
    <li>
      <a
        href={pathTo('projects', run.project, 'history', run.id)}
        aria-label={text}
        title={text}
        style={{ height: `${(totalTime(run) / top) * 100}%` }}
      >
        {times.map(({ stage, ms }) => (
          <span key={stage} className={`stage-${stage}`} style={{ flexGrow: ms }} />
        ))}
      </a>
      <small className={run.status === 'failed' ? 'bad' : undefined} aria-hidden>
        {run.number}
      </small>
    </li>
  );
}
