import type { Claim } from '../claim/claim.js';
import type { Queries } from '../database/database.js';
import { newId } from '../database/ids.js';
import type { ArtifactRow } from '../database/tables/releases.js';
import { together } from '../files/together.js';
import { openLogins } from '../identity/registry-logins.js';
import { ServiceLog } from '../logs/service-log.js';
import type { Built } from '../runtimes/runtime.js';
import type { Building } from './building.js';
import type { Build } from './inputs.js';
import { workOf } from './work.js';

export type MadeArtifact = Omit<ArtifactRow, 'project_id' | 'fence'>;

/**
 * The artifact of each build: an earlier one with the same inputs, or a new one. New ones are made side by side, and
 * each is recorded as it ends, so that a publish which fails or is cut short need not make it again.
 */
export async function artifactsFor(building: Building, builds: Build[], several: boolean) {
  const { claim, config, signal } = building;
  const artifacts = new Map<Build, MadeArtifact>();
  // An image's tag may have moved, which only a pull can tell.
  const reusable = builds.filter(({ recipe }) => recipe.type !== 'image');
  const earlier = await reserve(
    building,
    reusable.map(({ inputs }) => inputs),
  );

  await together(builds, { width: config.parallelBuilds, signal }, async (build, signal) => {
    const names = build.services.map(({ name }) => name);
    const output = new ServiceLog(claim, several ? names : []);
    const found = await stillThere(building, earlier, build.inputs);
    if (found) output.log('Nothing that its build reads has changed, so it is not built again.\n');
    const name = `b${builds.indexOf(build)}`;
    artifacts.set(build, found ?? (await output.during(() => make({ ...building, signal }, build, name, output.log))));
  });
  return artifacts;
}

/** Finds the project's artifacts with these inputs, newest first, and keeps retention off them. */
async function reserve({ claim, database }: Building, inputs: string[]): Promise<ArtifactRow[]> {
  if (inputs.length === 0 || claim.options.force) return [];
  const matching = ({ db }: Queries) =>
    db.selectFrom('artifacts').selectAll().where('project_id', '=', claim.projectId).where('inputs', 'in', inputs);
  // Most publishes have new inputs, and are spared a commit.
  if (!(await matching(database).executeTakeFirst())) return [];
  let found: ArtifactRow[] = [];
  await claim.write(async (tx) => {
    const { db } = tx;
    const rows = await matching(tx).orderBy('fence', 'desc').execute();
    found = rows.filter((row) => rows.find((each) => each.inputs === row.inputs) === row);
    const ids = found.map(({ id }) => id);
    if (ids.length > 0) await db.updateTable('artifacts').set({ fence: claim.fence }).where('id', 'in', ids).execute();
  });
  return found;
}

async function stillThere({ runtime }: Building, earlier: ArtifactRow[], inputs: string) {
  const row = earlier.find((each) => each.inputs === inputs);
  return row && (row.runtime === null || (await runtime.artifacts.has(row.location))) ? row : undefined;
}

async function make(building: Building, build: Build, suffix: string, log: (text: string) => void) {
  const { sources, runtime, keyring, claim, signal } = building;
  const { recipe, manifest } = build;
  if (recipe.type === 'files') throw new Error('Files that are served as they are have no build.');
  const { accountId } = claim;
  const source = {
    manifest,
    localPath: (hash: string) => sources.localPath(accountId, hash),
    checkout: (directory: string) => sources.checkout(accountId, manifest, directory),
  };
  const storeOutput = (directory: string) => sources.addDirectory(accountId, directory);
  const logins = recipe.type === 'steps' ? undefined : await openLogins(building.database, keyring, accountId);
  const { adaptation } = build.services[0] ?? {};
  const job = { ...workOf(claim, suffix), log, signal, source, storeOutput, logins, adaptation };
  const built = await runtime.artifacts.build(job, recipe);

  const inputs =
    'identity' in built && recipe.type === 'image' ? keyring.digest([build.inputs, built.identity]) : build.inputs;
  const same = recipe.type === 'image' && (await stillThere(building, await reserve(building, [inputs]), inputs));
  if (same) return same;

  const artifact = { id: newId('a'), inputs, ...placeOf(built, runtime.name) };
  await claim.write((tx) => insertArtifacts(tx, claim, [artifact]));
  return artifact;
}

function placeOf(built: Built, runtime: ArtifactRow['runtime']) {
  if ('files' in built) return { runtime: null, location: built.files, port: null };
  return { runtime, location: built.artifact, port: built.port ?? null };
}

/** Safe to repeat. */
export async function insertArtifacts({ db }: Queries, claim: Claim<string>, artifacts: MadeArtifact[]): Promise<void> {
  if (artifacts.length === 0) return;
  await db
    .insertInto('artifacts')
    .values(artifacts.map((artifact) => ({ ...artifact, project_id: claim.projectId, fence: claim.fence })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}
