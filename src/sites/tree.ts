import type { Site } from '../contract/site.js';
import { followLinks, isFile, type Manifest } from '../sources/manifest.js';
import type { File, LocalPath } from './reading.js';

const MAX_LINKED_FOLDERS = 100;

/** Every file of one static release, served or not. Paths are decoded and start with a slash. */
export class Tree {
  readonly root: string;
  readonly #prefixes: string[];
  readonly #omit: string[];

  constructor(
    readonly manifest: Manifest,
    { root, omit = [], mount = '', base = '' }: Pick<Site, 'root' | 'omit' | 'mount' | 'base'>,
    readonly localPath: LocalPath,
  ) {
    this.root = followLinks(manifest, root);
    this.#omit = omit;
    this.#prefixes = [mount + base, mount].filter(Boolean);
  }

  file(path: string): File | undefined {
    const real = this.#follow(path);
    const entry = this.manifest.get(real);
    return isFile(entry) && !this.#isOmitted(real) ? { path, hash: entry.hash, size: entry.size } : undefined;
  }

  /** Where the path's links lead. A place outside the site is given by its path in the source. */
  realPath(path: string): string {
    const real = this.#follow(path);
    return real.startsWith(`${this.root}/`) ? real.slice(this.root.length) : `/${real}`;
  }

  /** The path in the site for one that a page wrote. */
  withoutPrefix(path: string): string {
    return path.slice(this.#prefixes.find((prefix) => path.startsWith(`${prefix}/`))?.length);
  }

  /** The site's files, with those in the folders outside it that it links to. */
  all(): File[] {
    const files: File[] = [];
    const isBelow = (folder: string, path: string) => folder === '' || `${path}/`.startsWith(`${folder}/`);
    const folders = new Map([[this.root, '']]);
    for (const [folder, shownAt] of folders) {
      for (const [real, entry] of this.manifest) {
        if (!isBelow(folder, real) || this.#isOmitted(real)) continue;
        const path = `${shownAt}/${folder ? real.slice(folder.length + 1) : real}`;
        const file = isFile(entry) ? { path, hash: entry.hash, size: entry.size } : this.file(path);
        if (file) files.push(file);
        else if (folders.size <= MAX_LINKED_FOLDERS) {
          const target = followLinks(this.manifest, real);
          if (![...folders.keys()].some((each) => isBelow(each, target))) folders.set(target, path);
        }
      }
    }
    return files;
  }

  #isOmitted(real: string): boolean {
    return this.#omit.some((path) => `${real}/`.startsWith(`${path}/`));
  }

  #follow(path: string): string {
    return followLinks(this.manifest, this.root ? this.root + path : path.slice(1));
  }
}
