import type { Publishing } from '../claim/publishing.js';
import type { Config } from '../config/config.js';
import { appUrl } from '../config/public-url.js';
import { RESERVED_SLUGS } from '../projects/slugs.js';

/** What the server's settings decide about the claim and about slugs, for every process that asks for the claim. */
export const publishingSettings = (config: Config): Omit<Publishing, 'database' | 'keyring'> => ({
  heartbeatMs: config.heartbeatSeconds * 1000,
  leaseMs: config.leaseSeconds * 1000,
  slugHoldMs: config.slugHoldSeconds * 1000,
  reservedSlugs: new Set([...RESERVED_SLUGS, ...apiSlug(config)]),
  urlOf: (slug, isPreview) => appUrl(config, slug, isPreview),
});

function apiSlug({ apiDomain, domain }: Config): string[] {
  return apiDomain?.endsWith(`.${domain}`) ? [apiDomain.slice(0, -domain.length - 1)] : [];
}
