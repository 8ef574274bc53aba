const REPORT_MS = 5000;

/** Notices from visits that an instance may be broken. An orchestrator then looks for itself. */
export class Suspicion {
  /** Rises whenever the instance sends anyone anything. */
  signsOfLife = 0;
  #silentAt = -1;
  #reportedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly report: () => void) {}

  /** Whether a request has hung, and nobody has had an answer since. */
  get isSilent(): boolean {
    return this.#silentAt === this.signsOfLife;
  }

  /** A connection was refused, or closed with no answer. */
  noteFailure(): void {
    if (performance.now() - this.#reportedAt < REPORT_MS) return;
    this.#reportedAt = performance.now();
    this.report();
  }

  /** A request has waited some seconds, since `signsOfLife` was `seen`. Returns true if it is the first to hang. */
  noteWait(seen: number): boolean {
    if (seen !== this.signsOfLife) return false;
    const first = !this.isSilent;
    this.#silentAt = seen;
    this.noteFailure();
    return first;
  }
}
