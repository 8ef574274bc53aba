import { followLinks, isFile, type Manifest } from '../../sources/manifest.js';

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
    this.#root = followLinks(manifest, root);
  }

  get count(): number {
    return this.manifest.size;
  }

  /** The file that visitors get at this path. Neither the path nor what its links lead to may be private. */
  public(path: string): File | undefined {
    if (isPrivate(path)) return undefined;
    const real = this.#follow(path);
    const inSite = real.startsWith(`${this.#root}/`) ? real.slice(this.#root.length) : `/${real}`;
    return isPrivate(inSite) ? undefined : this.#file(path, real);
  }

  /** A file for the gateway's own use, private or not. */
  own(path: string): File | undefined {
    return this.#file(path, this.#follow(path));
  }

  #file(path: string, real: string): File | undefined {
    const entry = this.manifest.get(real);
    return isFile(entry) ? { path, hash: entry.hash, size: entry.size } : undefined;
  }

  #follow(path: string): string {
    return followLinks(this.manifest, this.#root ? this.#root + path : path.slice(1));
  }
}
