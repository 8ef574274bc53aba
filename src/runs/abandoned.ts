import { sql } from 'kysely';
import { lockProject } from '../projects/rows.js';
import { readWorkInUse } from '../supervise/in-use.js';
import type { RunDeps } from './deps.js';
import { LEASE_LOST } from './execute.js';
import { CLAIM_LOST } from './release-command.js';
import { finishRun, selectRuns } from './rows.js';
import { leaseMsOf } from './start.js';

/**
 * Ends the runs whose owner has died. The command goes first and the row after it, since the row is what keeps the next
 * run, and a deployment that needs the volume, waiting.
 */
export async function endAbandoned(deps: RunDeps): Promise<void> {
  const { database, config, runtime } = deps;
  // Only an orchestrator of the run's own scope can end its command, so others give one time to do so.
  const overdue = sql`case scope when ${runtime.scope} then ${database.now} else ${database.fromNow(-leaseMsOf(deps))} end`;
  const abandoned = await selectRuns(database)
    .where('status', '=', 'running')
    .where(sql<boolean>`case kind
      when 'release' then not exists (
        select 1 from projects p where p.id = runs.project_id and p.claim_id = runs.deployment_id and p.claim_fence = runs.fence)
      else lease_until <= ${overdue} end`)
    .execute();
  if (abandoned.length === 0) return;
  await runtime.running.endStrays(() => readWorkInUse(database));
  for (const { id, project_id, kind, stop_as, reason } of abandoned) {
    const asked = stop_as && { status: stop_as, reason: reason ?? '' };
    await database.transaction(async (tx) => {
      const project = await lockProject(tx, project_id);
      if (project) await finishRun(tx, config, project, id, asked ?? (kind === 'release' ? CLAIM_LOST : LEASE_LOST));
    });
  }
}
