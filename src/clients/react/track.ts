import { type Answer, type Deployment, isFinal, type Progress, type Result } from '../sdk/index.js';
import type { UploadProgress } from '../sdk/upload.js';

const KEPT_CHARACTERS = 200_000;

/** What this page knows of one deployment. */
export interface Track {
  deployment?: Deployment;
  log: string;
  /** Nothing follows it any more, although it had not ended. */
  lost?: boolean;
}

/** A change that this page asked for. It has no deployment until the server answers. */
export interface Attempt extends Track {
  upload?: UploadProgress;
  notes?: string[];
  answer?: Answer;
  result?: Result;
  refusal?: Error;
}

export function record(track: Attempt, event: Progress): void {
  if (event.type === 'log') track.log = (track.log + event.text).slice(-KEPT_CHARACTERS);
  if (event.type === 'replaced') track.log = '';
  if (event.type === 'answer') track.answer = event.answer;
  const holder = event.type === 'answer' ? event.answer : event;
  if ('deployment' in holder) track.deployment = holder.deployment;
}

export const isRunning = (track: Track | undefined) => !!track?.deployment && !isFinal(track.deployment.status);

export const isOpen = (attempt: Attempt | undefined) => !!attempt && !attempt.result && !attempt.refusal;

/** Sorts as text. A deployment that has not ended comes before all that have. */
export const endOf = (deployment: Deployment | null | undefined) => deployment?.finishedAt ?? '';
