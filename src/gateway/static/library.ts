import { readFile } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import type { StaticRelease } from '../../contract/release.js';
import { parseHeaders } from '../../sites/rules/headers.js';
import { MAX_RULE_FILE_BYTES } from '../../sites/rules/lines.js';
import { parseRedirects } from '../../sites/rules/redirects.js';
import type { SourceReader } from '../../sources/sources.js';
import { Files } from './files.js';
import type { Site } from './site.js';

/** Files and rules of all the sites in memory together. Each costs a few hundred bytes. */
const MAX_ENTRIES = 200_000;

/** Returns a function that gives a release's file list and rules, from memory for those in demand. */
export function createLibrary(reader: SourceReader): (accountId: string, release: StaticRelease) => Promise<Site> {
  async function read(accountId: string, release: StaticRelease): Promise<Site> {
    const files = new Files(await reader.manifest(accountId, release.files), release.root);
    const bytesOf = async (path: string) => {
      const file = files.own(path);
      if (!file || file.size > MAX_RULE_FILE_BYTES) return new Uint8Array();
      return readFile(await reader.localPath(accountId, file.hash));
    };
    const [redirects, headers] = await Promise.all([bytesOf('/_redirects'), bytesOf('/_headers')]);
    return { files, redirects: parseRedirects(redirects).rules, headers: parseHeaders(headers).rules };
  }

  const sites = new LRUCache<string, Site, () => Promise<Site>>({
    maxSize: MAX_ENTRIES,
    sizeCalculation: ({ files, redirects, headers }) =>
      Math.min(10 + files.count + 4 * (redirects.length + headers.length), MAX_ENTRIES),
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => context(),
  });
  return (accountId, release) =>
    sites.forceFetch(`${accountId} ${release.files} ${release.root}`, { context: () => read(accountId, release) });
}
