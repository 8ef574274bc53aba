import { DatabaseAway } from '../database/database.js';
import { isDiskFull } from '../errors/disk-full.js';
import { messageOf, ShiponceError } from '../errors/error.js';
import { type Claim, type Failure, type HeldClaim, holdClaim, type ReleaseText } from './claim.js';
import { ClaimLost } from './lease.js';
import { pickUp } from './pick-up.js';
import type { Publishing } from './publishing.js';

/** Rollbacks and the like need no build slot, so they never wait behind builds. */
const PARALLEL_WITHOUT_BUILD = 16;

/** The hosting behind the claim. */
export interface Orchestrator<Release = unknown> {
  /** Makes a deployment live. Returning promotes it if `claim.promote` was not called; throwing before that fails it. */
  deploy(claim: Claim<Release>): Promise<void>;
  /** Called when a try is over, however it ended. */
  after?(claim: Claim<Release>): void;
}

export interface WorkerOptions<Release> {
  orchestrator: Orchestrator<Release>;
  /** Default: JSON. */
  releaseText?: ReleaseText<Release>;
  owner: string;
  parallelBuilds: number;
  onError(error: unknown): void;
}

/** Picks up claims and runs them through the orchestrator. Stopping hands back those that are unfinished. */
export function startWorker<Release>(
  publishing: Publishing,
  { orchestrator, releaseText, owner, parallelBuilds, onError }: WorkerOptions<Release>,
) {
  const { signals } = publishing.database;
  const stopping = new AbortController();
  const working = new Map<HeldClaim<Release>, Promise<void>>();

  async function run(claim: HeldClaim<Release>): Promise<void> {
    try {
      await orchestrator.deploy(claim);
      await claim.promote();
    } catch (error) {
      if (stopping.signal.aborted) return claim.handBack();
      if (claim.signal.aborted) return;
      // Nothing is wrong with the publish, so it starts again and this try is not counted.
      if (error instanceof DatabaseAway) return claim.handBack();
      if (!(error instanceof ShiponceError)) onError(error);
      return claim.finish(failureOf(error));
    }
    await claim.finish();
  }

  function begin(claim: HeldClaim<Release>): void {
    const done = run(claim)
      .catch((error) => {
        if (!(error instanceof ClaimLost)) onError(error);
      })
      .finally(() => {
        claim.close();
        working.delete(claim);
        signals.emit('work');
        orchestrator.after?.(claim);
      });
    working.set(claim, done);
  }

  async function fillSlots(): Promise<void> {
    while (!stopping.signal.aborted && working.size < parallelBuilds + PARALLEL_WITHOUT_BUILD) {
      const claims = [...working.keys()];
      const picked = await pickUp(publishing, {
        owner,
        working: claims.map((claim) => claim.deploymentId),
        canBuild: claims.filter((claim) => claim.builds).length < parallelBuilds,
      });
      if (!picked) return;
      begin(holdClaim(publishing, picked, releaseText));
    }
  }

  const looping = (async () => {
    const pollMs = Math.min(1000, publishing.leaseMs / 2);
    for await (const _ of signals.watch('work', { signal: stopping.signal, pollMs })) await fillSlots().catch(onError);
  })();

  return {
    async stop(): Promise<void> {
      stopping.abort();
      await looping;
      for (const claim of working.keys()) claim.abort();
      await Promise.all(working.values());
    },
  };
}

function failureOf(error: unknown): Failure {
  if (error instanceof ShiponceError) {
    const { service, diagnosis } = error.extra as { service?: string; diagnosis?: Partial<Failure> };
    return { code: error.code, message: error.message, service, ...diagnosis };
  }
  if (isDiskFull(error))
    return { code: 'disk_full', message: "The server's disk is full. Free some space there, then publish again." };
  return { code: 'deploy_failed', message: messageOf(error) };
}
