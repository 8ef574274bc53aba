import type { File } from './reading.js';
import type { Tree } from './tree.js';
import { Screen } from './withheld/screen.js';

const SETTINGS =
  /[/\\](shiponce\.json|_redirects|_headers|netlify\.toml|vercel\.json|wrangler\.(toml|jsonc?))(\.br|\.gz)?[/\\]?$/i;

/** Whether a path may never be served: dotfiles at any depth but for `/.well-known/`, and settings for hosts. */
export function isPrivate(path: string): boolean {
  const rest = path.replace(/^\/\.well-known(?=\/|$)/, '');
  return /[/\\]\./.test(rest) || SETTINGS.test(rest);
}

/** The files of one static release that visitors get. Everything that is served comes through `public`. */
export class Files {
  readonly screen: Screen;

  constructor(
    readonly tree: Tree,
    publicFiles?: string[],
  ) {
    this.screen = new Screen(tree, publicFiles);
  }

  /** The file at this path, unless the path or what its links lead to is private or withheld. */
  async public(path: string): Promise<File | undefined> {
    const file = this.tree.file(path);
    if (!file || isPrivate(path) || isPrivate(this.tree.realPath(path))) return undefined;
    return (await this.screen.objection(file)) ? undefined : file;
  }
}
