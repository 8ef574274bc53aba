import type { Claim } from '../claim/claim.js';
import type { Command } from '../contract/release.js';
import { tenantOf } from '../data/files/writers.js';
import { newId } from '../database/ids.js';
import { ShiponceError } from '../errors/error.js';
import type { ReleasedService } from '../releases/release.js';
import { labelOf, releaseCommandFailed } from '../runtimes/commands.js';
import { type Deployed, specOf } from '../supervise/deployed.js';
import type { RunDeps } from './deps.js';
import { execute } from './execute.js';
import { insertRun, type Stop } from './rows.js';
import { startColumns } from './start.js';

export const CLAIM_LOST: Stop = { status: 'cancelled', reason: 'Its deployment was cancelled or cut short.' };

export interface ReleaseJob {
  next: Deployed;
  service: ReleasedService;
  command: Command;
  /** The runtime's name for it, which is the claim's, so that it is ended once the claim has passed on. */
  name: string;
  log(text: string): void;
}

/** Runs a release command in a release that is not live yet, and throws unless it succeeds. */
export async function runReleaseCommand(deps: RunDeps, claim: Claim<string>, job: ReleaseJob): Promise<void> {
  const { next, service, command, name, log } = job;
  const row = { id: newId('x'), project_id: claim.projectId, kind: 'release', fence: claim.fence } as const;
  await claim.write((tx) => insertRun(tx, { ...row, ...startColumns(tx, deps, next, service, command) }));

  const started = {
    id: row.id,
    spec: specOf(next, service, name),
    tenant: tenantOf(next.projectId, next.release, service),
    command,
  };
  const { ending, exit, error } = await execute(deps, started, {
    stops: [[claim.signal, CLAIM_LOST]],
    log,
    warn: claim.warn,
  });
  claim.signal.throwIfAborted();
  if (error) throw error;
  if (exit?.code === 0) return;
  if (exit) throw releaseCommandFailed(command, exit.exit);
  throw new ShiponceError(
    'release_command_failed',
    `The release command \`${labelOf(command)}\` was stopped, so the new version was not started. ${ending.reason}`,
  );
}
