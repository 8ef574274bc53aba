import type { ImageInspectInfo } from 'dockerode';
import { registryOf } from '../../contract/images.js';
import type { BuildJob } from '../runtime.js';
import { type Dockerfile, declaredArguments } from './dockerfile.js';
import type { Engine } from './engine.js';
import { findImage, IMAGE_NAME, isMadeHere, pullBaseImage, pullImage } from './images.js';

/** A further name for each image that a tenant pulled with a login. It stays for as long as the image does. */
const PRIVATE = 'shiponce/private';

export type Puller = Pick<BuildJob, 'log' | 'signal' | 'trust' | 'logins'>;

/** Pulls an image that an app names. Only an admin token gets the operator's login, and only for lack of the account's. */
export async function pullForAccount(engine: Engine, name: string, job: Puller): Promise<ImageInspectInfo> {
  const { log, signal, trust } = job;
  const registry = registryOf(name);
  const login = job.logins?.get(registry);
  if (!login && trust === 'admin-token') return pullBaseImage(engine, name, job);
  const serveraddress = registry === 'docker.io' ? 'https://index.docker.io/v1/' : registry;
  const image = await pullImage(engine, name, { log, signal, authconfig: login && { ...login, serveraddress } });
  if (login && trust === 'tenant')
    await engine.docker.getImage(image.Id).tag({ repo: PRIVATE, tag: image.Id.slice(-16) });
  return image;
}

/** Whether the engine's copy may be a tenant's own, which others get only from its registry. */
export const isTenants = ({ RepoTags }: ImageInspectInfo) =>
  (RepoTags ?? []).some((name) => name.startsWith(`${PRIVATE}:`));

export const hasTenantsPulls = async ({ docker }: Engine) =>
  (await docker.listImages({ filters: { reference: [PRIVATE] } })).length > 0;

/** For a Dockerfile that is not confined: pulls the images for which the builder lacks a login, or would take a tenant's copy. */
export async function pullPrivateBases(
  engine: Engine,
  job: Puller,
  { instructions }: Dockerfile,
  env: Record<string, string>,
) {
  const values = { ...Object.fromEntries(declaredArguments(instructions)), ...env };
  const stages = new Set(['scratch']);
  for (const [index, { keyword, rest }] of instructions.entries()) {
    const pattern = keyword === 'FROM' ? /^(?:--\S+\s+)*(\S+)(?:\s+as\s+(\S+))?/i : /^(?:--\S+\s+)*?--from=(\D\S*)/;
    const [, written = '', stage = `${index}`] = pattern.exec(rest) ?? [];
    const name = written.replace(
      /\$\{?(\w+)(?::-([^}]*))?\}?/g,
      (_, variable, other) => values[variable] || other || '',
    );
    if (IMAGE_NAME.test(name) && !stages.has(name.toLowerCase())) {
      const local = await findImage(engine, name);
      const hasLogin = job.logins?.has(registryOf(name)) && !(local && isMadeHere(local));
      if (hasLogin || (local && isTenants(local))) await pullForAccount(engine, name, job);
    }
    stages.add(stage.toLowerCase());
  }
}
