import { setTimeout as delay } from 'node:timers/promises';

const RETRY_MS = 1000;

export class LeaseLost extends Error {
  override readonly name = 'LeaseLost';

  constructor() {
    super('The lease was not renewed in time, or another process has taken it.');
  }
}

/** A lease is a row that says until when something is one process's. The caller's own write has taken it. */
export interface LeaseTerms {
  /** How long the taking, and each renewal, makes it last. */
  lengthMs: number;
  /** Default: a third of its length. */
  renewEveryMs?: number;
  /** `performance.now()` from before the write that took it. Default: now. */
  takenAt?: number;
  /** Extends the row if it is still this holder's, and tells whether it was. If it throws, it is tried again. */
  renew(): Promise<boolean>;
}

export interface HeldLease {
  /** Aborts with `LeaseLost` when the lease is lost or ended. */
  readonly signal: AbortSignal;
  /** Stops renewing, and leaves the row as it is. Resolves once no renewal is under way. */
  end(): Promise<void>;
}

/**
 * Renews a lease until it is ended or lost. A holder that cannot renew gives up by its own clock, counted from before
 * its last successful write, and so no later than others may take over by the database's.
 */
export function holdLease(terms: LeaseTerms): HeldLease {
  const { lengthMs, renewEveryMs = lengthMs / 3, takenAt = performance.now() } = terms;
  const over = new AbortController();
  const { signal } = over;
  let expiry: NodeJS.Timeout | undefined;

  function stop(): void {
    clearTimeout(expiry);
    over.abort(new LeaseLost());
  }

  /** Returns when to renew next. */
  function extendFrom(time: number): number {
    clearTimeout(expiry);
    if (!signal.aborted) expiry = setTimeout(stop, msUntil(time + lengthMs));
    return time + renewEveryMs;
  }

  async function keep(): Promise<void> {
    let dueAt = extendFrom(takenAt);
    while (await delay(msUntil(dueAt), true, { signal }).catch(() => false)) {
      const startedAt = performance.now();
      try {
        if (await terms.renew()) dueAt = extendFrom(startedAt);
        else stop();
      } catch {
        dueAt = startedAt + Math.min(renewEveryMs, RETRY_MS);
      }
    }
  }

  const keeping = keep();
  return {
    signal,
    end() {
      stop();
      return keeping;
    },
  };
}

/** Holds a lease during the work, which should stop when its signal aborts. No renewal comes after this has settled. */
export async function withLease<T>(terms: LeaseTerms, work: (lost: AbortSignal) => Promise<T>): Promise<T> {
  const lease = holdLease(terms);
  try {
    return await work(lease.signal);
  } finally {
    await lease.end();
  }
}

const msUntil = (time: number) => Math.max(0, time - performance.now());
