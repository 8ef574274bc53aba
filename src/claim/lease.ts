import type { Database, Queries } from '../database/database.js';
import { type HeldLease, holdLease } from '../database/lease.js';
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
  readonly #mine: { id: string; claim_id: string; claim_fence: number };
  readonly #held: HeldLease;

  constructor({ database, heartbeatMs, leaseMs }: Publishing, { project, deployment, renewedAt }: PickedUp) {
    this.#mine = { id: project.id, claim_id: deployment.id, claim_fence: project.claim_fence };
    this.#held = holdLease({
      lengthMs: leaseMs,
      renewEveryMs: heartbeatMs,
      takenAt: renewedAt,
      renew: async () => (await this.#heartbeat(database)) !== undefined,
    });
    this.#held.signal.addEventListener('abort', () => this.#ended.abort(new ClaimLost()));
    void this.#watch(database);
  }

  /** The fence. Heartbeats, and locks the project for the rest of a transaction, if the claim is still this worker's. */
  async hold(tx: Queries): Promise<ProjectRow> {
    const project = await this.#heartbeat(tx);
    if (!project) this.end();
    this.signal.throwIfAborted();
    return project as ProjectRow;
  }

  end(): void {
    void this.#held.end();
  }

  #heartbeat(tx: Queries): Promise<ProjectRow | undefined> {
    return tx.db
      .updateTable('projects')
      .set({ heartbeat_at: tx.now })
      .where((eb) => eb.and(this.#mine))
      .returningAll()
      .executeTakeFirst();
  }

  /** Notices a cancel or a takeover between heartbeats. */
  async #watch({ db, signals }: Database): Promise<void> {
    const mine = db
      .selectFrom('projects')
      .select('id')
      .where((eb) => eb.and(this.#mine));
    for await (const _ of signals.watch('claim', { key: this.#mine.claim_id, signal: this.signal, pollMs: CHECK_MS })) {
      // While the database is away, the lease's own expiry decides.
      const rows = await mine.execute().catch(() => undefined);
      if (rows?.length === 0) this.end();
    }
  }
}
