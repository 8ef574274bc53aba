import { posix } from 'node:path';
import { lookup } from 'mime-types';
import { type Files, isPrivate } from './files.js';
import type { File } from './reading.js';
import type { HeaderRule } from './rules/headers.js';
import { decodePath, encodePath } from './rules/pattern.js';
import { isRedirect, type RedirectRule, targetOf } from './rules/redirects.js';

/** A site, ready to answer requests. */
export interface OpenSite {
  files: Files;
  /** Empty unless the site was built for a prefix. */
  base: string;
  redirects: RedirectRule[];
  headers: HeaderRule[];
}

export interface Asked {
  host: string;
  /** Decoded, and without the prefix at which the site is mounted. */
  path: string;
  /** With its `?`, or empty. */
  query: string;
}

/** A file to send (none: the gateway's own page), or a place to go. */
export type Found =
  { status: number; file: File | undefined } | { status: number; location: string; keepsQuery: boolean };

export const withoutBase = (base: string, path: string) =>
  `${path}/`.startsWith(`${base}/`) ? path.slice(base.length) : path;

/** What the site has for a request: a forced rule, else a file, else any rule. */
export async function find(site: OpenSite, asked: Asked): Promise<Found | undefined> {
  const { files, base } = site;
  const inner = withoutBase(base, asked.path);
  if (isPrivate(inner)) return notFound(files, '/');
  const own =
    (await findFile(files, inner, asked.path)) ??
    (inner === asked.path ? undefined : await findFile(files, asked.path, asked.path));
  const isWithheld = !own && files.tree.file(inner) !== undefined;

  for (const rule of site.redirects) {
    if ((own && !rule.forced) || (isWithheld && rule.status === 200)) continue;
    let target = targetOf(rule, asked.host, asked.path, asked.query);
    if (target === undefined && inner !== asked.path) {
      target = targetOf(rule, asked.host, inner, asked.query);
      if (target && /^\/(?!\/)/.test(target)) target = base + withoutBase(base, target);
    }
    if (target === undefined) continue;
    const path = decodePath(target.replace(/[?#].*/, ''));
    if (!isRedirect(rule.status)) {
      const file = (await pageAt(files, withoutBase(base, path))) ?? (await pageAt(files, path));
      return file || rule.status !== 200 ? { status: rule.status, file } : notFound(files, inner);
    }
    // Patterns ignore a final slash, so a rule that only adds one would loop.
    if (target.startsWith('/') && path === asked.path && !target.includes('?')) continue;
    return { status: rule.status, location: target, keepsQuery: rule.query.length === 0 && !target.includes('?') };
  }
  return isWithheld ? notFound(files, inner) : own;
}

/** The answer for a path that the site does not have. */
export async function fallback({ files, base }: OpenSite, path: string, spa?: boolean): Promise<Found> {
  const inner = withoutBase(base, path);
  const getsShell = (spa ?? !(await files.public('/404.html'))) && isPagePath(inner);
  const shell = getsShell ? ((await files.public('/200.html')) ?? (await indexOf(files, '/'))) : undefined;
  return shell ? { status: 200, file: shell } : notFound(files, inner);
}

/** `asked` is the same path as the visitor wrote it, which may start with the site's base. */
async function findFile(files: Files, path: string, asked: string): Promise<Found | undefined> {
  const moved = (to: string) => ({ status: 301, location: encodePath(to), keepsQuery: true });
  const file = path.endsWith('/')
    ? await indexOf(files, path)
    : ((await files.public(path)) ?? (await files.public(`${path}.html`)));
  if (file) return { status: 200, file };
  // Relative links in a page only work from its own form of the URL.
  if (!path.endsWith('/')) return (await indexOf(files, `${path}/`)) && moved(`${asked}/`);
  return (await files.public(`${path.slice(0, -1)}.html`)) && moved(asked.slice(0, -1));
}

const indexOf = async (files: Files, folder: string) =>
  (await files.public(`${folder}index.html`)) ?? files.public(`${folder}index.htm`);

async function pageAt(files: Files, path: string): Promise<File | undefined> {
  const bare = path.replace(/\/$/, '');
  return (await files.public(bare)) ?? (await files.public(`${bare}.html`)) ?? indexOf(files, `${bare}/`);
}

/** The nearest `404.html` at or above the path. */
async function notFound(files: Files, path: string): Promise<Found> {
  for (let folder = posix.dirname(`${path || '/'}x`); ; folder = posix.dirname(folder)) {
    const file = await files.public(posix.join(folder, '404.html'));
    if (file || folder.length <= 1) return { status: 404, file };
  }
}

/** Not a path that names a kind of file. A version number or a domain name at its end does not. */
function isPagePath(path: string): boolean {
  if (path.startsWith('/.well-known')) return false;
  const extension = posix.extname(path);
  return path.endsWith('/') || /^(|\.(com|org|\d+))$/.test(extension) || !lookup(extension);
}
