import type { WorkerSettings } from '../protocol.js';

type Shared = Pick<WorkerSettings, 'domain' | 'apiDomain'>;

/**
 * Drops the `Domain` of a `Set-Cookie` value unless it is one of the project's own hosts and covers neither other apps
 * nor the API. The cookie then belongs to the host that set it.
 */
export function confineCookie(cookie: string, ownHosts: string[], { domain, apiDomain }: Shared): string {
  const [pair, ...attributes] = cookie.split(';');
  const allowed = attributes.filter((attribute) => {
    if (!/^\s*domain\s*(=|$)/i.test(attribute)) return true;
    const scope = attribute
      .slice(attribute.indexOf('=') + 1)
      .trim()
      .replace(/^\./, '')
      .toLowerCase();
    return ownHosts.includes(scope) && ![domain, apiDomain].some((name) => `.${name}`.endsWith(`.${scope}`));
  });
  return [pair, ...allowed].join(';');
}
