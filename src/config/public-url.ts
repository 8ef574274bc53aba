import type { Config } from './config.js';

type PublicSettings = Pick<Config, 'publicScheme' | 'publicPort' | 'httpsPort' | 'gatewayPort'>;

/** The URL at which visitors reach a host name that the gateway serves, with no trailing slash. */
export function publicUrl(config: PublicSettings, host: string): string {
  const scheme = config.publicScheme ?? (config.httpsPort === undefined ? 'http' : 'https');
  const port = config.publicPort ?? (config.publicScheme ? undefined : (config.httpsPort ?? config.gatewayPort));
  return new URL(`${scheme}://${host}${port === undefined ? '' : `:${port}`}`).origin;
}

export const appHost = (config: Pick<Config, 'domain'>, slug: string) => `${slug}.${config.domain}`;

/**
 * Whether previews are served over plain HTTP although other apps have HTTPS. Only its name keeps a preview private, and
 * authorities list every name that they certify in public logs, so a preview can have no certificate but a wildcard.
 */
export const hasPlainPreviews = ({ httpsPort, publicScheme, tlsCert }: Config) =>
  httpsPort !== undefined && publicScheme !== 'http' && !tlsCert;

export function appUrl(config: Config, slug: string, isPreview = false): string {
  const host = appHost(config, slug);
  if (!isPreview || !hasPlainPreviews(config)) return publicUrl(config, host);
  // Whatever is in front of the gateway passes port 80 on, or no certificate could be had.
  const isBehindAnother = config.publicScheme !== undefined || config.publicPort !== undefined;
  return new URL(`http://${host}:${isBehindAnother ? 80 : config.gatewayPort}`).origin;
}
