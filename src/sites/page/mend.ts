import { lookup } from 'mime-types';
import type { Site } from '../../contract/site.js';
import { fallback, find, type OpenSite } from '../lookup.js';
import { readStart } from '../reading.js';
import { headersFor } from '../rules/headers.js';
import { decodePath } from '../rules/pattern.js';
import type { FetchPath, PageCheck } from './check.js';

const MAX_PAGE_BYTES = 256 * 1024;
const MAX_SCRIPT_BYTES = 4 * 1024 * 1024;
/** A path that means the same as a rule's pattern. */
const PLAIN_PATH = /^[\w./~@-]+$/;

/** Answers as a gateway would. `isElsewhere` takes a whole path, with the mount. */
export function siteFetcher(
  { mount = '', spa }: Site,
  open: OpenSite,
  isElsewhere: (path: string) => boolean,
): FetchPath {
  const { tree } = open.files;
  return async (target) => {
    const whole = decodePath(target.replace(/\?.*/s, ''));
    const missing = { status: 404, type: '', text: async () => '' };
    // A page that asks another service for one of this site's own files was built for the wrong path.
    if (!whole.startsWith(`${mount}/`)) return isElsewhere(whole) && !tree.file(whole) ? undefined : missing;
    if (isElsewhere(whole)) return undefined;

    const path = whole.slice(mount.length);
    const found =
      (await find(open, { host: '', path, query: /\?.*/s.exec(target)?.[0] ?? '' })) ??
      (await fallback(open, path, spa));
    if ('location' in found) {
      return { ...missing, status: found.status, location: found.location.replace(/^(?=\/(?!\/))/, () => mount) };
    }
    const { status, file } = found;
    if (!file) return { ...missing, status };
    return {
      status,
      type: headersFor(open.headers, '', path).get('content-type')?.at(-1) ?? (lookup(file.path) || ''),
      // The start of a longer page could look empty, so such a page is not judged.
      text: async () =>
        file.size > MAX_PAGE_BYTES ? '' : (await readStart(tree.localPath, file, MAX_PAGE_BYTES)).toString(),
    };
  };
}

/** Changes to a site that let its page load the files that it has under another prefix or in other letter case. */
export async function mendSite(site: Site, open: OpenSite, { assets }: PageCheck) {
  const { tree } = open.files;
  const { mount = '' } = site;
  const inner = assets
    .filter(({ path }) => path.startsWith(`${mount}/`))
    .map((asset) => ({ ...asset, path: asset.path.slice(mount.length) }));
  const missing = inner.filter(({ fault, path }) => fault && !tree.file(decodePath(path)) && PLAIN_PATH.test(path));
  if (missing.length === 0) return undefined;
  const notes: string[] = [];
  const rules: string[] = [];

  const byLowerCase = new Map(tree.all().map(({ path }) => [path.toLowerCase(), path]));
  let base: string | undefined;
  for (const { path } of missing) {
    const actual = byLowerCase.get(path.toLowerCase());
    if (actual && PLAIN_PATH.test(actual)) {
      rules.push(`${path} ${actual} 200`);
      notes.push(`The page asks for ${path}, and gets ${actual}, whose name differs only in case.`);
    } else {
      const cuts = [...path.matchAll(/(?!^)\//g)].map(({ index }) => index);
      const cut = cuts.find((index) => tree.file(path.slice(index)));
      if (cut) base ??= path.slice(0, cut);
    }
  }

  if (base) {
    notes.push(`The site was made for ${base}/, so its files are served there as well as at /.`);
    // A router that knows the prefix shows nothing outside it. Its code, or the page's <base>, then holds the prefix.
    const prefix = new RegExp(`["'\`]${(mount + base).replace(/[^\w/-]/g, '\\$&')}/?["'\`]`);
    const scripts = inner.filter(({ kind }) => kind !== 'style').map(({ path }) => path.slice(base?.length));
    for (const file of ['/index.html', ...scripts.slice(0, 5)].flatMap((path) => tree.file(path) ?? [])) {
      if (!prefix.test((await readStart(tree.localPath, file, MAX_SCRIPT_BYTES)).toString('latin1'))) continue;
      rules.push(`/ ${base}/ 302!`);
      notes.push(`Its code expects that address, so / redirects to it.`);
      break;
    }
  }
  if (notes.length === 0) return undefined;
  return {
    site: { ...site, base, redirects: [...rules, site.redirects].filter(Boolean).join('\n') || undefined },
    notes,
  };
}
