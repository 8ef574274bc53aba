import type { Service } from '../releases/service.js';

/** The port of a service that names none. */
export const DEFAULT_PORT = 3000;

export const listens = ({ type }: Service) => type === 'web' || type === 'private';

/** The names by which the other services reach an instance of it. */
export const hostsOf = ({ hosts, type, name }: Service) => hosts ?? (type === 'private' ? [name] : []);

/** By a service's port. A URL of PostgreSQL or MySQL is of no use without a login, so they get none. */
const SCHEMES: Record<number, string> = { 3306: '', 5432: '', 5672: 'amqp', 6379: 'redis', 27017: 'mongodb' };

/** The variables that say where private services are: for `cache`, CACHE_HOST, CACHE_PORT and CACHE_URL. */
export function peerVariables(
  peers: { name: string; host: string; port: number; namedPort?: number }[],
): Record<string, string> {
  return Object.fromEntries(
    peers.flatMap(({ name, host, port, namedPort = port }) => {
      const scheme = SCHEMES[namedPort] ?? 'http';
      const prefix = name.toUpperCase().replaceAll('-', '_');
      return [
        [`${prefix}_HOST`, host],
        [`${prefix}_PORT`, String(port)],
        ...(scheme ? [[`${prefix}_URL`, `${scheme}://${host}:${port}`]] : []),
      ];
    }),
  );
}
