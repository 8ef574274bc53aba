import { LRUCache } from 'lru-cache';
import type { Site } from '../../contract/site.js';
import type { OpenSite } from '../../sites/lookup.js';
import { openSite } from '../../sites/open.js';
import type { SourceReader } from '../../sources/sources.js';

/** Files and rules of all the sites in memory together. Each costs a few hundred bytes. */
const MAX_ENTRIES = 200_000;

/** Returns a function that gives a site's files and rules, from memory for those in demand. */
export function createLibrary(reader: SourceReader): (accountId: string, site: Site) => Promise<OpenSite> {
  const read = async (accountId: string, site: Site) =>
    openSite(site, await reader.manifest(accountId, site.files), (hash) => reader.localPath(accountId, hash));

  const sites = new LRUCache<string, OpenSite, () => Promise<OpenSite>>({
    maxSize: MAX_ENTRIES,
    sizeCalculation: ({ files, redirects, headers }) =>
      Math.min(10 + files.tree.manifest.size + 4 * (redirects.length + headers.length), MAX_ENTRIES),
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => context(),
  });
  // Two releases of the same files can differ in their rules, and so in their passwords.
  return (accountId, site) =>
    sites.forceFetch(`${accountId} ${JSON.stringify(site)}`, { context: () => read(accountId, site) });
}
