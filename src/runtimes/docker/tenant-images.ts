import { lookup } from 'node:dns/promises';
import { networkInterfaces } from 'node:os';
import { isInRanges, mayReach } from '../../config/may-reach.js';
import type { Trust } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import { hasTenantsPulls, type Puller, pullForAccount } from './account-pulls.js';
import type { Engine } from './engine.js';
import { nodeImage, nodeImageName } from './images.js';
import { TRUST_LABEL } from './names.js';

/** A project token may sit in a browser, so its Dockerfiles are confined too once there are tenants' images to read. */
export async function needsConfining(engine: Engine, trust: Trust): Promise<boolean> {
  if (trust !== 'admin-account') return trust === 'tenant';
  const built = await engine.docker.listImages({ all: true, filters: { label: [`${TRUST_LABEL}=tenant`] } });
  return built.length > 0 || hasTenantsPulls(engine);
}

/** Lets another account use an image only if it is the Node image, or a registry on a public address gives it to that account. */
export async function admitImage(
  engine: Engine,
  name: string,
  attended: Puller,
  code: 'dockerfile_refused' | 'image_refused',
) {
  const refused = (message: string) => new ShiponceError(code, message);
  const isNodeImage = name === nodeImageName(engine);
  if (!isNodeImage && !(await isPublic(engine, name))) {
    throw refused(`The image ${name} is in a registry on a private network. Use an image from a public registry.`);
  }
  const image = await (isNodeImage ? nodeImage(engine, attended) : pullForAccount(engine, name, attended));
  if (image.Config.OnBuild?.length) {
    throw refused(`The image ${name} has ONBUILD steps, which cannot be checked. Use a variant without them.`);
  }
  return image;
}

async function isPublic({ config }: Engine, name: string): Promise<boolean> {
  const registry = /^([^/]*[.:A-Z][^/]*|localhost)\//.exec(name)?.[1]?.toLowerCase();
  if (!registry) return true;
  if (registry === config.registry?.toLowerCase()) return false;
  const own = Object.values(networkInterfaces()).flatMap((addresses) => addresses?.map(({ address }) => address));
  // A name that does not resolve fails at the pull, with the engine's reason.
  const found = await lookup(registry.replace(/:.*/, ''), { all: true }).catch(() => []);
  // This machine's own address is no more open to tenants for being public.
  return found.every(({ address }) =>
    own.includes(address) ? isInRanges(address, config.tenantAllow) : mayReach(address, config.tenantAllow),
  );
}
