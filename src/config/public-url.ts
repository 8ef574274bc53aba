import type { Config } from './config.js';

type PublicSettings = Pick<Config, 'publicScheme' | 'publicPort' | 'httpsPort' | 'gatewayPort'>;

/** The URL at which visitors reach a host name that the gateway serves, with no trailing slash. */
export function publicUrl(config: PublicSettings, host: string): string {
  const scheme = config.publicScheme ?? (config.httpsPort === undefined ? 'http' : 'https');
  const port = config.publicPort ?? (config.publicScheme ? undefined : (config.httpsPort ?? config.gatewayPort));
  return new URL(`${scheme}://${host}${port === undefined ? '' : `:${port}`}`).origin;
}

export const appHost = (config: Pick<Config, 'domain'>, slug: string) => `${slug}.${config.domain}`;

export const appUrl = (config: Config, slug: string) => publicUrl(config, appHost(config, slug));
