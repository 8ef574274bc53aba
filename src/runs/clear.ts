import type { Claim } from '../claim/claim.js';
import type { Queries } from '../database/database.js';
import { EVERY_RUN } from '../database/tables/runs.js';
import { endAbandoned } from './abandoned.js';
import type { RunDeps } from './deps.js';
import { stopRun, unfinishedRuns } from './rows.js';

const LOOK_MS = 200;

/**
 * Gives a deployment the volumes of these owners, or all of the project's data, to itself for as long as it has the claim. No run
 * starts on them any more, and those that are running get the drain period to end before they are stopped.
 */
export async function clearRuns(deps: RunDeps, claim: Claim<string>, owners: string[] | 'all'): Promise<void> {
  if (owners.length === 0) return;
  const { database, config } = deps;
  const { projectId: project_id, deploymentId: deployment_id, signal } = claim;
  await claim.write(async ({ db }) => {
    await db
      .deleteFrom('run_barriers')
      .where('project_id', '=', project_id)
      .where('deployment_id', '<>', deployment_id)
      .execute();
    await db
      .insertInto('run_barriers')
      .values(
        (owners === 'all' ? [EVERY_RUN] : owners).map((volume_owner) => ({ project_id, deployment_id, volume_owner })),
      )
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  });

  async function inTheWay(queries: Queries) {
    const running = await unfinishedRuns(queries, project_id).where('status', '=', 'running').execute();
    return running.filter(({ volume_owner }) => owners === 'all' || owners.includes(volume_owner ?? ''));
  }
  const runs = await inTheWay(database);
  if (runs.length === 0) return;
  const names = [...new Set(runs.map(({ service }) => service))].join(', ');
  claim.log(
    `Waiting for the runs of ${names}, which use the data. Any left after ${config.drainSeconds} s are stopped.\n`,
  );

  const deadline = performance.now() + config.drainSeconds * 1000;
  const stop = { status: 'failed', reason: `It was stopped, as deployment ${deployment_id} needed its data.` } as const;
  for await (const _ of database.signals.watch('runs', { signal, pollMs: LOOK_MS })) {
    await endAbandoned(deps);
    const left = await inTheWay(database);
    if (left.length === 0) return;
    if (performance.now() < deadline || left.every(({ stop_as }) => stop_as)) continue;
    await claim.write(async (tx) => {
      for (const run of await inTheWay(tx)) await stopRun(tx, run, stop);
    });
  }
  signal.throwIfAborted();
}
