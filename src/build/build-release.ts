import { assignAllVolumes } from '../data/named-volumes.js';
import { sealed } from '../data/service-env.js';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import { ServiceLog } from '../logs/service-log.js';
import type { PlannedService } from '../plan/plan.js';
import { planApp } from '../plan/plan-app.js';
import { SourceFiles } from '../plan/source-files.js';
import { insertRelease, type Release, type ReleasedService } from '../releases/release.js';
import { isFromCompose } from '../releases/service.js';
import { serverRulesOf } from '../sites/rules/for-servers.js';
import { artifactsFor, insertArtifacts, type MadeArtifact } from './artifacts.js';
import { type BuildingWithDatabases, provideDatabase, withDatabase } from './database.js';
import { buildsOf } from './inputs.js';
import { reviewPlannedSite, reviewServers } from './review.js';

/** A release, and the step that writes its rows if they are new. That step commits with whatever first names it. */
export interface Candidate {
  release: Release;
  record?(tx: Queries): Promise<void>;
}

/** Turns a source into a release: plans it, builds what has changed, and reviews its sites. */
export async function buildRelease(
  building: BuildingWithDatabases & { live: Release | undefined },
  digest: string,
): Promise<Candidate> {
  const { sources, runtime, claim, database, keyring, live } = building;
  const hasLiveVersion = live !== undefined;
  const isLiveFromCompose = isFromCompose(live?.services);
  const open = async (files: string) =>
    new SourceFiles(files, await sources.manifest(claim.accountId, files), (hash) =>
      sources.localPath(claim.accountId, hash),
    );
  const source = await open(digest);
  const plan = await withDatabase(
    building,
    source,
    await planApp(source, {
      runtime: runtime.name,
      env: claim.env,
      envNames: Object.keys(claim.env),
      isLiveFromCompose,
    }),
  );
  claim.log([...plan.notes, ''].join('\n'));
  for (const warning of plan.warnings) claim.warn(warning);
  await reviewServers(source, plan);

  const several = plan.services.length > 1;
  // Files that are served as they are need no checkout, no runtime, and no write before the promotion.
  const asIs: MadeArtifact = { id: newId('a'), inputs: '', runtime: null, location: digest, port: null };
  const toBuild = plan.services.filter(({ recipe }) => recipe.type !== 'files');
  const built = [
    ...(await artifactsFor(
      { ...building, runtime: await provideDatabase(building, plan) },
      buildsOf(building, source, toBuild),
      several,
    )),
  ];
  const volumes = await assignAllVolumes(database, claim.projectId, plan.services, source.manifest);

  async function released(planned: PlannedService): Promise<ReleasedService> {
    const { recipe, omit, site, adaptation, volumeNames, ...service } = sealed(keyring, planned);
    // An add-on's image is brought up to date by a publish that changes something else.
    const followsTag = recipe.type === 'image' && !recipe.image.includes('@') && !service.addon;
    const { id, runtime, location, port } = built.find(([{ services }]) => services.includes(planned))?.[1] ?? asIs;
    const artifact = { id, runtime, location };
    if (runtime !== null) {
      const output = new ServiceLog(claim, several ? [service.name] : []);
      const rules =
        service.type === 'web' ? await output.during(() => serverRulesOf(source, service, output)) : undefined;
      return {
        ...service,
        artifact,
        rules,
        port: service.port ?? port ?? undefined,
        ...volumes.of(planned),
        ...(followsTag && { followsTag }),
      };
    }

    const reviewed = { source, plan, deployment: claim, hasLiveVersion };
    return { ...service, artifact, site: await reviewPlannedSite(reviewed, planned, await open(location)) };
  }

  const release: Release = { id: newId('r'), services: [] };
  for (const planned of plan.services) release.services.push(await released(planned));
  return {
    release,
    async record(tx) {
      await insertArtifacts(tx, claim, toBuild.length < plan.services.length ? [asIs] : []);
      await volumes.record(tx);
      await insertRelease(tx, claim.projectId, release);
    },
  };
}
