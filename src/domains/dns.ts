import { NODATA, NOTFOUND, Resolver } from 'node:dns/promises';

/** Asks these DNS servers, or the system's if there are none. */
export function openResolver(servers: string[]): Resolver {
  const resolver = new Resolver({ timeout: 3000, tries: 2 });
  if (servers.length > 0) resolver.setServers(servers);
  return resolver;
}

/** For `catch`: a name with no such record gives none. */
export function ifNoRecords(error: NodeJS.ErrnoException): never[] {
  if (error.code === NODATA || error.code === NOTFOUND) return [];
  throw error;
}
