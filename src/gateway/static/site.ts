import { posix } from 'node:path';
import { lookup } from 'mime-types';
import type { HeaderRule } from '../../sites/rules/headers.js';
import { decodePath, encodePath } from '../../sites/rules/pattern.js';
import { isRedirect, type RedirectRule, targetOf } from '../../sites/rules/redirects.js';
import { type File, type Files, isPrivate } from './files.js';

export interface Site {
  files: Files;
  redirects: RedirectRule[];
  headers: HeaderRule[];
}

export interface Asked {
  host: string;
  /** Decoded. */
  path: string;
  /** With its `?`, or empty. */
  query: string;
}

/** A file to send (none: the gateway's own page), or a place to go. */
export type Found =
  { status: number; file: File | undefined } | { status: number; location: string; keepsQuery: boolean };

/** What the site has for a request: a forced rule, else a file, else any rule. */
export function find(site: Site, asked: Asked): Found | undefined {
  if (isPrivate(asked.path)) return notFound(site.files, '/');
  const own = findFile(site.files, asked.path);
  for (const rule of site.redirects) {
    const target = own && !rule.forced ? undefined : targetOf(rule, asked.host, asked.path, asked.query);
    if (target === undefined) continue;
    const path = decodePath(target.replace(/[?#].*/, ''));
    if (!isRedirect(rule.status)) {
      const file = pageAt(site.files, path);
      return file || rule.status !== 200 ? { status: rule.status, file } : notFound(site.files, asked.path);
    }
    // Patterns ignore a final slash, so a rule that only adds one would loop.
    if (target.startsWith('/') && path === asked.path && !target.includes('?')) continue;
    return { status: rule.status, location: target, keepsQuery: rule.query.length === 0 && !target.includes('?') };
  }
  return own;
}

/** The answer for a path that the site does not have. */
export function fallback({ files }: Site, path: string, spa = !files.public('/404.html')): Found {
  const shell = spa && isPagePath(path) ? (files.public('/200.html') ?? indexOf(files, '/')) : undefined;
  return shell ? { status: 200, file: shell } : notFound(files, path);
}

function findFile(files: Files, path: string): Found | undefined {
  const moved = (to: string) => ({ status: 301, location: encodePath(to), keepsQuery: true });
  const file = path.endsWith('/') ? indexOf(files, path) : (files.public(path) ?? files.public(`${path}.html`));
  if (file) return { status: 200, file };
  // Relative links in a page only work from its own form of the URL.
  if (!path.endsWith('/')) return indexOf(files, `${path}/`) && moved(`${path}/`);
  return files.public(`${path.slice(0, -1)}.html`) && moved(path.slice(0, -1));
}

const indexOf = (files: Files, folder: string) =>
  files.public(`${folder}index.html`) ?? files.public(`${folder}index.htm`);

function pageAt(files: Files, path: string): File | undefined {
  const bare = path.replace(/\/$/, '');
  return files.public(bare) ?? files.public(`${bare}.html`) ?? indexOf(files, `${bare}/`);
}

/** The nearest `404.html` at or above the path. */
function notFound(files: Files, path: string): Found {
  for (let folder = posix.dirname(`${path}x`); ; folder = posix.dirname(folder)) {
    const file = files.public(posix.join(folder, '404.html'));
    if (file || folder === '/') return { status: 404, file };
  }
}

/** Not a path that names a kind of file. A version number or a domain name at its end does not. */
function isPagePath(path: string): boolean {
  if (path.startsWith('/.well-known')) return false;
  const extension = posix.extname(path);
  return path.endsWith('/') || /^(|\.(com|org|\d+))$/.test(extension) || !lookup(extension);
}
