import { posix } from 'node:path';
import type { Manifest } from '../../sources/manifest.js';

const MAX_LINKS = 40;

export interface File {
  /** Its path in the site, with a leading slash. */
  path: string;
  hash: string;
  size: number;
}

/** Whether a path may never be served: dotfiles at any depth but for `/.well-known/`, and the site's own settings. */
export function isPrivate(path: string): boolean {
  const rest = path.replace(/^\/\.well-known(?=\/|$)/, '');
  return /[/\\]\.|[/\\](shiponce\.json|_redirects|_headers)(\.br|\.gz)?[/\\]?$/i.test(rest);
}

/** The files of one static release. Paths are decoded and start with a slash. */
export class Files {
  readonly #root: string;

  constructor(
    private readonly manifest: Manifest,
    root: string,
  ) {
    this.#root = this.#follow(root) ?? root;
  }

  get count(): number {
    return this.manifest.size;
  }

  /** The file that visitors get at this path. Neither the path nor what its links lead to may be private. */
  public(path: string): File | undefined {
    if (isPrivate(path)) return undefined;
    const real = this.#follow(this.#root + path);
    if (real === undefined) return undefined;
    const inSite = real.startsWith(`${this.#root}/`) ? real.slice(this.#root.length) : `/${real}`;
    return isPrivate(inSite) ? undefined : this.#file(path, real);
  }

  /** A file for the gateway's own use, private or not. */
  own(path: string): File | undefined {
    const real = this.#follow(this.#root + path);
    return real === undefined ? undefined : this.#file(path, real);
  }

  #file(path: string, real: string): File | undefined {
    const entry = this.manifest.get(real);
    return entry && 'hash' in entry ? { path, hash: entry.hash, size: entry.size } : undefined;
  }

  /** The path with every link in it replaced by what it points to. */
  #follow(path: string): string | undefined {
    const ahead = path.split('/').reverse();
    let real = '.';
    let links = 0;
    for (let segment = ahead.pop(); segment !== undefined; segment = ahead.pop()) {
      const next = posix.join(real, segment);
      const entry = this.manifest.get(next);
      if (!entry || 'hash' in entry) real = next;
      else if (++links > MAX_LINKS) return undefined;
      else ahead.push(...entry.link.split('/').reverse());
    }
    return real === '.' ? '' : real;
  }
}
