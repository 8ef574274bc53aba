import type { Site } from '../contract/site.js';
import { type DeploymentLog, ServiceLog } from '../logs/service-log.js';
import type { Plan, PlannedService } from '../plan/plan.js';
import type { SourceFiles } from '../plan/source-files.js';
import { refuseUnappliedPasswords } from '../sites/passwords.js';
import { reviewSite } from '../sites/review.js';

// What a publish and a dry run both look at.

/** Throws if the source has a password rule that its servers would leave without effect. */
export async function reviewServers(source: SourceFiles, plan: Plan): Promise<void> {
  const web = plan.services.filter(({ type }) => type === 'web');
  const rootsOf = (services: PlannedService[]) => services.map(({ root }) => root);
  const [sites, servers] = [web.filter(({ site }) => site), web.filter(({ site }) => !site)];
  if (servers.length > 0) await refuseUnappliedPasswords(source, rootsOf(servers), rootsOf(sites));
}

interface Reviewed {
  source: SourceFiles;
  plan: Plan;
  deployment: DeploymentLog;
  hasLiveVersion: boolean;
}

/** Decides how one of a plan's sites is served, given the files that its build made. */
export function reviewPlannedSite(
  { source, plan, deployment, hasLiveVersion }: Reviewed,
  planned: PlannedService,
  files: SourceFiles,
): Promise<Site> {
  const { name, root, recipe, omit, path, site } = planned;
  const output = new ServiceLog(deployment, plan.services.length > 1 ? [name] : []);
  const candidate = {
    source,
    appFolder: root,
    output: files,
    root: recipe.type === 'files' ? recipe.folder : '',
    settings: site ?? {},
    omit,
    path,
    otherPaths: plan.services
      .filter((each) => each.type === 'web' && each !== planned)
      .flatMap(({ path = '/', morePaths = [] }) => [path, ...morePaths]),
  };
  return output.during(() =>
    reviewSite(candidate, { env: deployment.env, log: output.log, warn: output.warn, hasLiveVersion }),
  );
}
