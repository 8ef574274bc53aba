import type { Site } from '../contract/site.js';
import type { Manifest } from '../sources/manifest.js';
import { Files } from './files.js';
import { type OpenSite, withoutBase } from './lookup.js';
import { type LocalPath, readStart } from './reading.js';
import { type HeaderRule, parseHeaders } from './rules/headers.js';
import { MAX_RULE_FILE_BYTES } from './rules/lines.js';
import { parseRedirects, type RedirectRule } from './rules/redirects.js';
import { Tree } from './tree.js';

/** Reads a site's rules. Gateways and the review before a release both see a site through this. */
export async function openSite(site: Site, manifest: Manifest, localPath: LocalPath): Promise<OpenSite> {
  const { base = '', mount = '' } = site;
  const tree = new Tree(manifest, site, localPath);
  async function ruleFiles(path: string, stored = ''): Promise<Uint8Array[]> {
    const file = tree.file(path);
    const own = file ? [await readStart(localPath, file, MAX_RULE_FILE_BYTES + 1)] : [];
    return [...own, Buffer.from(stored)];
  }
  const [redirectFiles, headerFiles] = await Promise.all([
    ruleFiles('/_redirects', site.redirects),
    ruleFiles('/_headers', site.headers),
  ]);

  // One file's catch-all must not hide the rules of the next.
  const lists = redirectFiles.map((bytes) => parseRedirects(bytes).rules);
  const rests = lists.map((rules) => (rules.some(takesAll) ? rules.splice(rules.findIndex(takesAll)) : []));

  // A rule may name a page with or without the prefixes that it is served under.
  const underPrefixes = ({ path: matches, headers }: HeaderRule): HeaderRule => ({
    headers,
    path(host, path) {
      const inner = withoutBase(base, path);
      return [inner, base + inner, mount + base + inner].map((each) => matches(host, each)).find(Boolean);
    },
  });
  const headers = headerFiles.flatMap((bytes) => parseHeaders(bytes).rules);
  return {
    files: new Files(tree, site.publicFiles),
    base,
    redirects: [...lists, ...rests].flat(),
    headers: base || mount ? headers.map(underPrefixes) : headers,
  };
}

export const takesAll = ({ from, forced, query }: RedirectRule) =>
  !forced && query.length === 0 && from('', '/\0/\0/\0/\0') !== undefined;
