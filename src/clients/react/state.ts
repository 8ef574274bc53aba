import { failureText } from '../../contract/failure-text.js';
import type { Answer, Deployment, Kind, Project, Result, Status, Warning } from '../sdk/index.js';
import type { UploadProgress } from '../sdk/upload.js';
import { type Attempt, endOf, isOpen, isRunning, type Track } from './track.js';

export interface PublishState {
  /** The status of `deployment`, or what stands in for one. */
  phase: Status | 'idle' | 'uploading' | 'refused';
  /** One sentence on what is happening, fit to show as it is. */
  message: string;
  /** Undefined while loading, and null before the first publish. */
  project: Project | null | undefined;
  /** The running deployment, whoever started it, or else the last one to end. */
  deployment: Deployment | undefined;
  /** What the publisher should know about `deployment`. */
  warnings: Warning[];
  /** The end of its log. */
  log: string;
  /** Set from the click until the server answers. */
  upload: UploadProgress | undefined;
  /** What the upload left out, such as a `.env` file. */
  notes: string[];
  /** The server's first answer to this page's last change. */
  answer: Answer | undefined;
  /** Whether this page's change waits for `deployment` to end. */
  goesNext: boolean;
  /** How this page's last change ended. */
  result: Result | undefined;
  /** Why the server turned down this page's request, such as `slug_taken` or an expired token. */
  refusal: Error | undefined;
  reconnecting: boolean;
}

/** What a session has learnt. `seen` is the server's current deployment; `attempt` is this page's own change. */
export interface Knowledge {
  project?: Project | null;
  seen?: Track;
  attempt?: Attempt;
  denied?: Error;
  reconnecting: boolean;
}

export function stateOf({ project, seen, attempt, denied, reconnecting }: Knowledge): PublishState {
  const shown = choose(seen, attempt);
  const deployment = shown?.deployment;
  const open = isOpen(attempt);
  const upload = open && !attempt?.answer ? attempt?.upload : undefined;
  const goesNext = open && waits(attempt, deployment);
  const refusal = attempt?.refusal ?? denied;
  const standIn = upload ? 'uploading' : refusal ? 'refused' : undefined;
  const phase = (!isRunning(shown) && standIn) || (deployment?.status ?? (open ? 'queued' : 'idle'));
  const state = { project, deployment, log: shown?.log ?? '', upload, goesNext, refusal, reconnecting, phase } as const;
  const { notes = [], answer, result } = attempt ?? {};
  const whole = { ...state, notes, answer, result, warnings: deployment?.warnings ?? [] };
  return { ...whole, message: sentenceFor(whole, attempt?.deployment?.id === deployment?.id) };
}

/** A running build comes first. While a new try is under way, nothing that has ended is shown. */
function choose(seen: Track | undefined, attempt: Attempt | undefined): Track | undefined {
  if (isRunning(seen)) return seen;
  if (isOpen(attempt)) return attempt;
  return endOf(attempt?.deployment) >= endOf(seen?.deployment) ? attempt : seen;
}

function waits(attempt: Attempt | undefined, shown: Deployment | undefined): boolean {
  const answer = attempt?.answer;
  if (answer?.outcome === 'in_progress' && !answer.sameInputs) return true;
  const own = attempt?.deployment;
  return own?.status === 'queued' && !!shown && own.number > shown.number;
}

const SUCCESS: Record<Kind, string> = {
  publish: 'Published.',
  rollback: 'Rolled back.',
  restore: 'The data is restored.',
  restart: 'The app has restarted.',
  rename: 'The link has its new name.',
  unpublish: 'Unpublished.',
  delete: 'Deleted.',
};

function sentenceFor(state: Omit<PublishState, 'message'>, own: boolean): string {
  const { phase, deployment, project, answer, result } = state;
  switch (phase) {
    case 'idle':
      return '';
    case 'uploading':
      return 'Uploading your files…';
    case 'refused':
      return state.refusal?.message ?? '';
    case 'succeeded':
      if (own && answer?.outcome === 'already_live') return 'This version is already live.';
      if (!own && result?.outcome === 'superseded') return 'Newer files were published in place of yours.';
      return SUCCESS[deployment?.kind ?? 'publish'];
    case 'failed':
      return deployment?.error ? failureText(deployment.error) : '';
    case 'cancelled':
      return 'Cancelled. Visitors saw no change.';
    case 'superseded':
      return 'A newer publish took its place. Nothing failed.';
  }
  if (state.goesNext) return 'A publish is already running. Your newer files go next.';
  if (result?.outcome === 'superseded' && project?.next) return 'Newer files go next, in place of yours.';
  if (project?.next && project.next.id !== deployment?.id) return 'A publish is running, and newer files go next.';
  if (!own || answer?.outcome === 'in_progress') return 'Following the publish that is already running.';
  return { queued: 'Waiting to build…', building: 'Building…', releasing: 'Going live…' }[phase];
}
