import type { Trust } from '../contract/release.js';
import type { Queries } from '../database/database.js';
import { type Env, openEnv } from '../projects/env.js';
import { type Release, type ReleasedService, readRelease } from '../releases/release.js';
import type { InstanceSpec } from '../runtimes/runtime.js';
import type { Keyring } from '../secrets/keyring.js';

/** A release with all else that its services need to run. */
export interface Deployed {
  deploymentId: string;
  projectId: string;
  slug: string | null;
  trust: Trust;
  env: Env;
  release: Release;
}

/** What the runtime is given to start a service, or to run a command in it. */
export function specOf(deployed: Deployed, released: ReleasedService, name: string): InstanceSpec {
  const { projectId, slug, trust, env, release } = deployed;
  const { artifact, mounts, hasOwnFiles, followsTag, site, ...service } = released;
  const peers = release.services
    .filter(({ type, hosts }) => type === 'private' || (hosts && release.services.length > 1))
    .map(({ name, port }) => ({ name, port }));
  return { name, projectId, title: slug ?? '', trust, env, service, artifact: artifact.location, peers };
}

/** Undefined if the deployment has no release, or none that is still kept. */
export async function readDeployed(queries: Queries, keyring: Keyring, deploymentId: string | null) {
  if (deploymentId === null) return undefined;
  const row = await queries.db
    .selectFrom('deployments')
    .select(['project_id', 'release_id', 'env', 'slug', 'trust'])
    .where('id', '=', deploymentId)
    .executeTakeFirst();
  const release = row && (await readRelease(queries, row.release_id));
  if (!release) return undefined;
  const { project_id: projectId, slug, trust } = row;
  return { deploymentId, projectId, slug, trust, env: openEnv(keyring, row.env), release } satisfies Deployed;
}

export const serviceNamed = (deployed: Deployed | undefined, name: string) =>
  deployed?.release.services.find((service) => service.name === name);
