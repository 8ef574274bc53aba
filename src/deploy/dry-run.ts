import { withDatabase } from '../build/database.js';
import { planSource } from '../build/plan-source.js';
import { reviewPlannedSite, reviewServers } from '../build/review.js';
import type { PlanAnswer } from '../contract/plans.js';
import type { Warning } from '../contract/warnings.js';
import { LogFilter } from '../logs/filter.js';
import { openEnv } from '../projects/env.js';
import type { ProjectRef } from '../projects/rows.js';
import { liveServices, outlineOf } from '../projects/services.js';
import type { Hosting } from '../supervise/hosting.js';
import { describeDropped, droppedServices } from './dropped-services.js';

/** What publishing a source would do, as far as that is known with no build. It throws what the publish would fail with. */
export async function dryRun(
  deps: Pick<Hosting, 'publishing' | 'sources' | 'runtime' | 'databases'>,
  ref: ProjectRef,
  digest: string,
): Promise<PlanAnswer> {
  const { database, keyring } = deps.publishing;
  const project = await database.db
    .selectFrom('projects')
    .selectAll()
    .where('account_id', '=', ref.accountId)
    .where('name', '=', ref.project)
    .executeTakeFirst();
  const env = openEnv(keyring, project?.env ?? null);
  const live = project ? await liveServices(database, project) : [];

  const { source, plan: detected } = await planSource(deps, { ...ref, env }, digest, live);
  const plan = await withDatabase(
    { ...deps, database, claim: { projectId: project?.id ?? '', env } },
    source,
    detected,
  );
  const [notes, warnings] = [[...plan.notes], [...plan.warnings]];
  const deployment = {
    env,
    log: (text: string) => void notes.push(text.trimEnd()),
    warn: (warning: Warning) => void warnings.push(warning),
  };
  await reviewServers(source, plan);
  for (const planned of plan.services.filter(({ recipe }) => recipe.type === 'files'))
    await reviewPlannedSite({ source, plan, deployment, hasLiveVersion: live.length > 0 }, planned, source);

  const dropped = droppedServices(live, plan.services);
  if (dropped.length > 0) warnings.push({ code: 'services_dropped', message: describeDropped(dropped, plan.services) });
  const filter = new LogFilter(env);
  return {
    services: plan.services.map(outlineOf),
    dropped: dropped.map(({ name }) => name),
    notes: notes.map((note) => filter.clean(note)),
    warnings: warnings.map(({ code, message }) => ({ code, message: filter.clean(message) })),
  };
}
