import type { Database } from '../database/database.js';

/** The runtime's name for a run that holds a lease. By its form, sweeps know to ask the rows about it. */
export const workOfRun = (id: string) => `${id}-1`;

/** The prefixes of the names of builds and commands that may be running. */
export async function readWorkInUse({ db, now }: Database): Promise<Set<string>> {
  const claimed = await db
    .selectFrom('projects')
    .select(['claim_id', 'claim_fence'])
    .where('claim_id', 'is not', null)
    .execute();
  const runs = await db
    .selectFrom('runs')
    .select('id')
    .where('status', '=', 'running')
    .where('lease_until', '>', now)
    .execute();
  return new Set([
    ...claimed.map(({ claim_id, claim_fence: fence }) => `${claim_id}-${fence}`),
    ...runs.map(({ id }) => workOfRun(id)),
  ]);
}

/** What a runtime must keep. */
export async function readInUse(database: Database) {
  const { db } = database;
  // Claims come first: a build that ends between these reads has by then recorded its artifact.
  const work = await readWorkInUse(database);
  const projects = await db.selectFrom('projects').select('id').where('deleted_at', 'is', null).execute();
  const artifacts = await db.selectFrom('artifacts').select('location').where('runtime', 'is not', null).execute();
  // What an instance wrote is told by comparing it with its artifact.
  const written = await db.selectFrom('writers').select('artifact as location').execute();
  return {
    work,
    projectIds: new Set(projects.map(({ id }) => id)),
    artifacts: new Set([...artifacts, ...written].map(({ location }) => location)),
  };
}

/** An account's sources that are being published or are kept for rollback, and the sites that were built from them. */
export async function readSourcesInUse({ db }: Database, accountId: string): Promise<Set<string>> {
  const sources = db
    .selectFrom('deployments')
    .innerJoin('projects', 'projects.id', 'deployments.project_id')
    .select('source')
    .where('account_id', '=', accountId)
    .where((eb) => eb.or([eb('release_id', 'is not', null), eb('finished_at', 'is', null)]));
  const sites = db
    .selectFrom('artifacts')
    .innerJoin('projects', 'projects.id', 'artifacts.project_id')
    .select('location as source')
    .where('account_id', '=', accountId)
    .where('runtime', 'is', null);
  const rows = await sources.union(sites).execute();
  return new Set(rows.map(({ source }) => source).filter((digest) => digest !== null));
}
