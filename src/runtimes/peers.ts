import type { Service } from '../releases/service.js';

/** The port of a service that names none. */
export const DEFAULT_PORT = 3000;

export const listens = ({ type }: Service) => type === 'web' || type === 'private';

/** The variables that say where private services are: for `cache`, CACHE_HOST, CACHE_PORT and CACHE_URL. */
export function peerVariables(peers: { name: string; host: string; port: number }[]): Record<string, string> {
  return Object.fromEntries(
    peers.flatMap(({ name, host, port }) => {
      const prefix = name.toUpperCase().replaceAll('-', '_');
      return [
        [`${prefix}_HOST`, host],
        [`${prefix}_PORT`, String(port)],
        [`${prefix}_URL`, `http://${host}:${port}`],
      ];
    }),
  );
}
