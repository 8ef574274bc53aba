import type { ExpressionBuilder } from 'kysely';
import type { Release } from '../contract/release.js';
import type { Database } from '../database/database.js';
import type { Tables } from '../database/tables.js';
import type { InUse } from '../runtimes/runtime.js';

export const isServerRelease = (eb: ExpressionBuilder<Tables, 'deployments'>) =>
  eb('deployments.release_id', 'like', '%"type":"server"%');

/** What a runtime must keep. */
export async function readInUse({ db }: Database): Promise<InUse> {
  // Claims come first: a build that ends between these reads has by then recorded its artifact.
  const projects = await db
    .selectFrom('projects')
    .select(['id', 'claim_id', 'fence'])
    .where('deleted_at', 'is', null)
    .execute();
  const releases = await db.selectFrom('deployments').select('release_id as release').where(isServerRelease).execute();
  return {
    work: new Set(projects.flatMap(({ claim_id, fence }) => (claim_id ? [`${claim_id}-${fence}`] : []))),
    projectIds: new Set(projects.map((project) => project.id)),
    artifacts: new Set(
      releases.map(parse).flatMap((release) => (release?.type === 'server' ? [release.artifact] : [])),
    ),
  };
}

/** The sources and static sites of an account's deployments that are unfinished or kept for rollback. */
export async function readSourcesInUse({ db }: Database, accountId: string): Promise<Set<string>> {
  const rows = await db
    .selectFrom('deployments')
    .innerJoin('projects', 'projects.id', 'deployments.project_id')
    .select(['source', 'release_id as release'])
    .where('account_id', '=', accountId)
    .where((eb) => eb.or([eb('release_id', 'is not', null), eb('finished_at', 'is', null)]))
    .execute();
  const digests = rows.flatMap((row) => {
    const release = parse(row);
    return [row.source, release?.type === 'static' ? release.files : null];
  });
  return new Set(digests.filter((digest) => digest !== null));
}

const parse = (row: { release: string | null }) => JSON.parse(row.release ?? 'null') as Release | null;
