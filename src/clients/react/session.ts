import type { Client, Deployment, Progress, Result, RunOptions } from '../sdk/index.js';
import { readProject } from './read-project.js';
import { type Knowledge, type PublishState, stateOf } from './state.js';
import { type Attempt, endOf, isOpen, isRunning, record, type Track } from './track.js';

const POLL_MS = 2000;
const OVERDUE_MS = 4000;
const REDRAW_MS = 50;

/** Asks for a change, passing `options` on to the SDK. */
export type Change = (
  options: RunOptions,
  report: (news: Pick<Attempt, 'upload' | 'notes'>) => void,
) => Promise<Result>;

/** One page's view of one project: it follows whatever runs there, and carries out the page's own changes. */
export class Session {
  readonly #known: Knowledge = { reconnecting: false };
  readonly #listeners = new Set<() => void>();
  #state = stateOf(this.#known);
  #redraw?: ReturnType<typeof setTimeout>;
  #poll?: ReturnType<typeof setTimeout>;
  #reading?: AbortController;
  #following?: AbortController;
  #answered: Promise<void> = Promise.resolve();
  /** What ended up to this time has been shown, or dismissed by a new try. */
  #shownUntil = '';

  constructor(
    private readonly client: Client,
    private readonly project: string,
  ) {}

  readonly state = (): PublishState => this.#state;

  /** The session watches the server for as long as anyone listens. */
  readonly subscribe = (listener: () => void) => {
    this.#listeners.add(listener);
    document.addEventListener('visibilitychange', this.refresh);
    void this.refresh();
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      document.removeEventListener('visibilitychange', this.refresh);
      clearTimeout(this.#poll);
      this.#reading?.abort();
      this.#following?.abort();
    };
  };

  readonly refresh = async (): Promise<void> => {
    if (this.#listeners.size === 0) return;
    clearTimeout(this.#poll);
    this.#reading?.abort();
    this.#reading = new AbortController();
    const { signal } = this.#reading;
    this.#poll = setTimeout(() => this.#learn({ reconnecting: true }), OVERDUE_MS);
    const news = await readProject(this.client, this.project, signal);
    if (signal.aborted) return;
    clearTimeout(this.#poll);
    if (!document.hidden) this.#poll = setTimeout(this.refresh, POLL_MS);
    this.#learn({ reconnecting: false, denied: undefined, ...news });
    if ('project' in news) this.#followCurrent();
  };

  /** Never rejects: a refusal becomes part of the state, and gives undefined. */
  async attempt(change: Change, onAccepted?: () => void): Promise<Result | undefined> {
    const attempt = this.#begin();
    // Changes reach the server in the order of the clicks, so a slow upload cannot land on top of newer files.
    const before = this.#answered;
    let answered = () => {};
    this.#answered = new Promise((resolve) => {
      answered = resolve;
    });
    await before;
    const report = (news: Partial<Attempt>) => {
      Object.assign(attempt, news);
      this.#learn();
    };
    const onEvent = (event: Progress) => {
      record(attempt, event);
      this.#learn();
      if (event.type !== 'answer') return;
      const { answer } = event;
      answered();
      if (answer.outcome === 'already_live') this.#dismissSeen();
      if (answer.outcome !== 'in_progress' || answer.sameInputs) queueMicrotask(() => onAccepted?.());
      void this.refresh();
    };
    try {
      attempt.result = await change({ onEvent }, report);
    } catch (error) {
      if (!attempt.deployment) attempt.refusal = error instanceof Error ? error : new Error(String(error));
      else this.#lose(attempt);
    }
    answered();
    this.#learn();
    void this.refresh();
    return attempt.result;
  }

  #begin(): Attempt {
    const { project, seen, attempt: earlier } = this.#known;
    for (const ended of [project?.latest, project?.live, seen?.deployment, earlier?.deployment]) this.#markShown(ended);
    if (!isRunning(seen)) {
      this.#dismissSeen();
      if (isRunning(earlier)) this.#known.seen = earlier;
    }
    const attempt = { log: '' };
    this.#learn({ attempt });
    this.#draw();
    return attempt;
  }

  /** The server accepted it, so losing sight of it is no failure: the next reading picks it up again. */
  #lose(attempt: Attempt): void {
    attempt.lost = true;
    if (this.#known.attempt !== attempt) return;
    this.#known.attempt = undefined;
    if (!isRunning(this.#known.seen)) this.#known.seen = attempt;
  }

  #followCurrent(): void {
    const { project, seen, attempt } = this.#known;
    const lastEnded = endOf(project?.live) > endOf(project?.latest) ? project?.live : project?.latest;
    const current = project?.running ?? (endOf(lastEnded) > this.#shownUntil ? lastEnded : undefined);
    if (!current) {
      const deleted = project === null;
      if (deleted || seen?.lost) this.#dismissSeen();
      if (deleted && attempt?.result) this.#learn({ attempt: undefined });
      return;
    }
    const followed = [seen, attempt].some((track) => track?.deployment?.id === current.id && !track.lost);
    const joining = isOpen(attempt) && attempt?.answer?.outcome === 'in_progress' && attempt.answer.sameInputs;
    if (!followed && !(joining && !attempt?.deployment)) void this.#follow(current);
  }

  async #follow(deployment: Deployment): Promise<void> {
    this.#dismissSeen();
    const seen: Track = { deployment, log: '' };
    this.#following = new AbortController();
    this.#learn({ seen });
    try {
      const result = await this.client.follow(deployment.id, {
        signal: this.#following.signal,
        onEvent: (event) => {
          record(seen, event);
          this.#learn();
        },
      });
      this.#markShown(result.deployment);
      if (!deployment.finishedAt) void this.refresh();
    } catch {
      seen.lost = true;
    }
  }

  #dismissSeen(): void {
    this.#following?.abort();
    this.#learn({ seen: undefined });
  }

  #markShown(deployment: Deployment | null | undefined): void {
    if (endOf(deployment) > this.#shownUntil) this.#shownUntil = endOf(deployment);
  }

  /** Listeners hear of it a moment later, so that a flood of log lines costs few renders. */
  #learn(news: Partial<Knowledge> = {}): void {
    Object.assign(this.#known, news);
    this.#redraw ??= setTimeout(() => this.#draw(), REDRAW_MS);
  }

  #draw(): void {
    clearTimeout(this.#redraw);
    this.#redraw = undefined;
    this.#state = stateOf(this.#known);
    for (const listener of this.#listeners) listener();
  }
}
