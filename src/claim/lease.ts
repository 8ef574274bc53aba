import type { Queries } from '../database/database.js';
import type { ProjectRow } from '../database/tables/publishing.js';
import type { PickedUp } from './pick-up.js';
import type { Publishing } from './publishing.js';

/** Bounds how long a worker builds on after a cancel whose signal was lost. */
const CHECK_MS = 2000;

export class ClaimLost extends Error {
  override readonly name = 'ClaimLost';

  constructor() {
    super('The deployment no longer holds the claim.');
  }
}

/** A worker's hold on a claim. It heartbeats until it is ended or finds itself replaced. */
export class Lease {
  readonly #ended = new AbortController();
  /** Aborts when the claim is lost or given up. */
  readonly signal = this.#ended.signal;
  readonly #publishing: Publishing;
  readonly #mine: { id: string; claim_id: string; fence: number };
  #renewedAt = 0;
  #expiry?: NodeJS.Timeout;

  constructor(publishing: Publishing, { project, deployment, renewedAt }: PickedUp) {
    this.#publishing = publishing;
    this.#mine = { id: project.id, claim_id: deployment.id, fence: project.fence };
    this.#extend(renewedAt);
    void this.#keep();
  }

  /** The fence. Heartbeats, and locks the project for the rest of a transaction, if the claim is still this worker's. */
  async hold(tx: Queries): Promise<ProjectRow> {
    const project = await tx.db
      .updateTable('projects')
      .set({ heartbeat_at: tx.now })
      .where((eb) => eb.and(this.#mine))
      .returningAll()
      .executeTakeFirst();
    if (!project) this.end();
    this.signal.throwIfAborted();
    return project as ProjectRow;
  }

  end(): void {
    clearTimeout(this.#expiry);
    this.#ended.abort(new ClaimLost());
  }

  /** A worker that cannot renew stops by its own clock, no later than others may take over by the database's. */
  #extend(renewedAt: number): void {
    this.#renewedAt = renewedAt;
    clearTimeout(this.#expiry);
    if (this.signal.aborted) return;
    this.#expiry = setTimeout(() => this.end(), renewedAt + this.#publishing.leaseMs - performance.now());
  }

  async #keep(): Promise<void> {
    const { database, heartbeatMs } = this.#publishing;
    const pollMs = heartbeatMs / Math.ceil(heartbeatMs / CHECK_MS);
    for await (const _ of database.signals.watch('claim', { key: this.#mine.claim_id, signal: this.signal, pollMs })) {
      const startedAt = performance.now();
      try {
        if (startedAt - this.#renewedAt >= heartbeatMs - pollMs / 2) {
          await this.hold(database);
          this.#extend(startedAt);
        } else if (
          !(await database.db
            .selectFrom('projects')
            .select('id')
            .where((eb) => eb.and(this.#mine))
            .executeTakeFirst())
        ) {
          this.end();
        }
      } catch {
        // The next round tries again, and the expiry bounds how long that goes on.
      }
    }
  }
}
