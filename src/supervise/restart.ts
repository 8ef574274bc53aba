import { randomBytes } from 'node:crypto';
import type { ServerRelease } from '../contract/release.js';
import type { Queries } from '../database/database.js';
import type { InstanceRow } from '../database/tables/routing.js';
import { messageOf } from '../errors/error.js';
import { openEnv } from '../projects/env.js';
import type { Hosting } from './hosting.js';
import { crashed, readOutput, ready, stopped, transition } from './instances.js';
import type { Retirement } from './retirement.js';
import { specOf, startHealthy } from './start.js';

/** A keeper that is silent this long has its restart taken over. */
const KEEP_MS = 15_000;

export async function readLiveRelease({ publishing, database }: Hosting, deploymentId: string) {
  const row = await database.db
    .selectFrom('deployments')
    .select(['release_id as release', 'env', 'slug', 'trust'])
    .where('id', '=', deploymentId)
    .executeTakeFirst();
  return row?.release
    ? { ...row, release: JSON.parse(row.release) as ServerRelease, env: openEnv(publishing.keyring, row.env) }
    : undefined;
}

/** Starts a live release again after a crash, a sleep or a pause. Of all who try, one orchestrator does it. */
export async function restart(
  hosting: Hosting,
  retirement: Retirement,
  row: InstanceRow,
  signal: AbortSignal,
): Promise<void> {
  const { database, runtime, owner, logger } = hosting;
  const live = await readLiveRelease(hosting, row.deployment_id);
  if (!live) return;
  const name = `${row.deployment_id}-r${randomBytes(3).toString('hex')}`;
  const due_at = database.fromNow(KEEP_MS);
  const mayResume = (tx: Queries) => isAlone(tx, row);
  if (
    !(await transition(
      database,
      row,
      { state: 'starting', name, keeper: owner, due_at },
      row.state === 'paused' ? mayResume : undefined,
    ))
  )
    return;

  const mine = { ...row, name, state: 'starting' } as const;
  const renew = database.db
    .updateTable('instances')
    .set({ due_at })
    .where('deployment_id', '=', row.deployment_id)
    .where('name', '=', name)
    .where('state', '=', 'starting');
  const renewing = setInterval(() => renew.execute().catch(() => {}), KEEP_MS / 3);
  try {
    if (live.release.volume) await retirement.retireAtOnce(row.project_id, signal);
    const spec = specOf(
      { name, projectId: row.project_id, trust: live.trust, env: live.env, title: live.slug ?? '' },
      live.release,
    );
    // The row may have been paused while the last instance stopped, and then the volume is another's.
    if (live.release.volume && !(await renew.executeTakeFirstOrThrow()).numUpdatedRows) return;
    const addresses = await startHealthy(hosting, spec, live.slug, { signal, log() {} });
    await transition(database, mine, ready(database, addresses));
  } catch (error) {
    if (signal.aborted) {
      await transition(database, mine, { ...stopped('down'), due_at: database.now });
      return;
    }
    logger.warn({ deployment: row.deployment_id, reason: messageOf(error) }, 'A live app did not start again');
    const output = await readOutput(runtime, name, live.env).catch(() => '');
    await transition(database, mine, crashed(database, row.failures + 1, `${output}${messageOf(error)}\n`));
  } finally {
    clearInterval(renewing);
  }
}

/** Whether no new release is starting on the project's volume. */
async function isAlone({ db }: Queries, row: InstanceRow): Promise<boolean> {
  const rival = await db
    .selectFrom('instances')
    .select('name')
    .where('project_id', '=', row.project_id)
    .where('deployment_id', '<>', row.deployment_id)
    .where('state', '=', 'starting')
    .executeTakeFirst();
  return rival === undefined;
}
