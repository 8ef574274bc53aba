import type { Deployment, LiveService, Project, Status } from '../../src/clients/sdk/index.js';
import { Badge, type Tone } from '../ui/notice.js';

type State = Project['state'] | LiveService['state'];

const STATUSES: Record<Status, [Tone, string]> = {
  queued: ['busy', 'Queued'],
  building: ['busy', 'Building'],
  releasing: ['busy', 'Releasing'],
  succeeded: ['quiet', 'Succeeded'],
  failed: ['bad', 'Failed'],
  cancelled: ['quiet', 'Cancelled'],
  superseded: ['quiet', 'Superseded'],
};

const STATES: Record<State, [Tone, string]> = {
  offline: ['quiet', 'Offline'],
  online: ['good', 'Live'],
  starting: ['busy', 'Starting'],
  asleep: ['quiet', 'Asleep'],
  crashed: ['bad', 'Crashed'],
  scheduled: ['quiet', 'Scheduled'],
};

export function StateBadge({ state }: { state: State }) {
  const [tone, label] = STATES[state];
  return <Badge tone={tone}>{label}</Badge>;
}

export function DeploymentBadge({ deployment }: { deployment: Deployment }) {
  const [tone, label] = deployment.live && deployment.finishedAt ? STATES.online : STATUSES[deployment.status];
  return <Badge tone={tone}>{label}</Badge>;
}

/** What visitors get, beside what is being published. */
export function ProjectBadges({ project: { state, running, latest, incidents } }: { project: Project }) {
  return (
    <span className="row state">
      {running && <DeploymentBadge deployment={running} />}
      {!running && latest?.status === 'failed' && <Badge tone="warn">Last try failed</Badge>}
      {incidents.length > 0 && state !== 'crashed' && <Badge tone="warn">Recent errors</Badge>}
      {!(running && state === 'offline') && <StateBadge state={state} />}
    </span>
  );
}
