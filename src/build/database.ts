import type { AppDatabases } from '../data/postgres/app-databases.js';
import { boundEnv } from '../data/postgres/binding.js';
import { copyOf } from '../data/postgres/rehearsal.js';
import { volumesOf } from '../data/volumes.js';
import type { Database } from '../database/database.js';
import { ShiponceError } from '../errors/error.js';
import { type DatabaseNeeds, planDatabase } from '../plan/database/plan-database.js';
import type { Plan } from '../plan/plan.js';
import type { SourceFiles } from '../plan/source-files.js';
import type { Runtime } from '../runtimes/runtime.js';
import type { Building } from './building.js';

export type BuildingWithDatabases = Building & {
  database: Database;
  databases: AppDatabases;
  config: { rehearsalMb: number };
};

/** The plan, with what the app needs of a database. */
export async function withDatabase(
  {
    claim,
    database,
    databases,
  }: Pick<BuildingWithDatabases, 'database' | 'databases'> & { claim: Pick<Building['claim'], 'projectId' | 'env'> },
  source: SourceFiles,
  plan: Plan,
) {
  const mayNeed = plan.services.some(({ site }) => !site);
  const hasOnlyFiles =
    mayNeed && (await volumesOf(database, claim.projectId)).length > 0 && !(await databases.has(claim.projectId));
  return planDatabase(source, plan, { env: claim.env, hasOnlyFiles });
}

/** Makes the project's database if the plan needs one, and returns the runtime with which its builds reach it. */
export async function provideDatabase(
  building: BuildingWithDatabases,
  { needs, services }: Plan & { needs?: DatabaseNeeds },
): Promise<Runtime> {
  const { claim, databases, runtime, config } = building;
  const { projectId } = claim;
  if (!needs) return runtime;
  if (runtime.name === 'process' && claim.trust !== 'admin-token' && services.some(({ database }) => database)) {
    // The build is about to be refused, as the runtime isolates nothing.
    return runtime;
  }
  const [isNew] = await Promise.all([databases.ensure(projectId), databases.openToApps()]);
  if (isNew) claim.log('Created the database.\n');
  if (needs.vector) await provideVector(building, needs.vector);

  const build: Runtime['artifacts']['build'] = async (job, recipe) => {
    const use = needs.builds.get(recipe);
    const binding = services.find((service) => service.recipe === recipe)?.database;
    if (!use || !binding) return runtime.artifacts.build(job, recipe);
    if (use === 'copy') job.log('The build gets a copy of the database, and what it changes there is not kept.\n');
    const copy = use === 'copy' ? await copyOf(databases, projectId, config.rehearsalMb, job.signal) : undefined;
    try {
      return await runtime.artifacts.build(
        { ...job, env: boundEnv(job.env, binding, await databases.envOf(projectId, copy)) },
        recipe,
      );
    } finally {
      await copy?.discard();
    }
  };
  return { ...runtime, artifacts: { ...runtime.artifacts, build } };
}

async function provideVector(
  { claim, databases }: BuildingWithDatabases,
  { createdAt }: NonNullable<DatabaseNeeds['vector']>,
) {
  const { rows } = await databases.session(claim.projectId, (client) =>
    client.query(`select bool_or(installed) as installed, bool_or(trusted) as trusted
      from pg_catalog.pg_available_extension_versions where name = 'vector'`),
  );
  const [{ installed, trusted }] = rows;
  if (installed || (createdAt && trusted)) return;
  const problem = await databases.installVector(claim.projectId).then(
    (isThere) => (isThere ? undefined : 'the cluster does not have it'),
    (error) =>
      error instanceof ShiponceError ? Promise.reject(error) : `the cluster refused to create it (${error.message})`,
  );
  if (problem) {
    claim.warn({
      code: 'extension_missing',
      message: `The app seems to use pgvector, and ${problem}. Ask the operator to install it (Debian and Ubuntu: apt install postgresql-VERSION-pgvector).`,
    });
  } else if (createdAt) {
    claim.warn({
      code: 'extension_exists',
      message: `Only the cluster's admin may create pgvector, so that has been done. At ${createdAt}, write CREATE EXTENSION IF NOT EXISTS vector.`,
    });
  }
}
