import { folderOf, isIn, nameOf, type SourceFiles, within } from './source-files.js';

/** A file or a command of a service, in which paths may be named. */
export interface Text {
  text: string;
  /** The folder that its relative paths start from. */
  folder: string;
  /** In code a path is a quoted string. Elsewhere, as in a shell script, any word may be one. */
  isCode: boolean;
}

const CODE = /\.([cm]?[jt]sx?|vue|svelte|astro|html?|s?css|less|json[c5]?|py|go|rb|php|rs|java|prisma)$/;
const SCRIPT =
  /(\.(sh|bash|ya?ml|toml|ini|conf|mk)|(^|\/)(Makefile|[^/.]*rc|\.[^/.]*rc|\.env[^/]*)|(^|\/)(bin|scripts)\/[^/.]+)$/;
const GENERATED = /(^|\/)(node_modules\/|[^/]*[-.]lock\.(json|yaml)$|npm-shrinkwrap\.json$)/;
const IMPORT = /(\bfrom|\bimport|\bimport\(|\brequire\()\s*['"]$/;
const BUILDS_PATH = /dirname|cwd|root|dir\b|path|resolve|join/i;
/** Servers that serve their whole folder, or that bundle the site in it as they run. */
const SERVES_OWN_FOLDER =
  /static\(\s*(__dirname|process\.cwd\(\)|['"]\.\/?['"])\s*[,)]|middlewareMode|vite-express|@fastify\/vite/;
const IMPORTED_PACKAGE = /\b(?:from|import|require|resolve)[ (]+['"]((?:@[\w.-]+\/)?\w[\w.-]*)/g;
/** A text with more words than this that may be paths is taken to lead anywhere. */
const MAX_WORDS = 500;

export const mayNamePaths = (path: string) => (CODE.test(path) || SCRIPT.test(path)) && !GENERATED.test(path);

export const textOf = (path: string, text: string): Text => ({ text, folder: folderOf(path), isCode: CODE.test(path) });

export const importedPackages = (code: string) => Array.from(code.matchAll(IMPORTED_PACKAGE), ([, name = '']) => name);

export const withoutComments = (code: string) => code.replace(/^[ \t]*(\/\/|\/\*(?!.*\*\/)|\*(?!\/)).*/gm, '');

/**
 * Those of `paths` that a text of the service in `root` may lead to. It errs towards yes: only what is plainly
 * something else is passed over, such as a package's name, a URL or an import of the service's own file.
 */
export function mentioned(files: SourceFiles, root: string, { text, folder, isCode }: Text, paths: string[]): string[] {
  const found = new Set<string>();
  // `join(dir, '..', 'client')` is read as `join(dir, '../client')`.
  const plain = withoutComments(text)
    .replace(/\.\.\/?['"]\s*,\s*['"]/g, '../')
    .replaceAll('\\\\', '/');
  if (SERVES_OWN_FOLDER.test(plain)) return paths;
  const names = new Set(['..', ...paths.flatMap((path) => [nameOf(path), stemOf(nameOf(path))])]);

  let looked = 0;
  for (const { 0: word, index } of plain.matchAll(/[\p{L}\d_@.*/-]+/gu)) {
    const segments = word.split('/');
    if (word.length > 1024 || !segments.some((segment) => names.has(segment))) continue;
    if (++looked > MAX_WORDS) return paths;
    const before =
      plain
        .slice(Math.max(0, index - 80), index)
        .split('\n')
        .at(-1) ?? '';
    const named = paths.filter((path) => segments.includes(nameOf(path)) || segments.includes(stemOf(nameOf(path))));
    const add = (each: string[]) => each.map((path) => found.add(path));

    if (isCode && IMPORT.test(before)) {
      const target = word.startsWith('.') ? within(folder, word) : within(root, word);
      add(paths.filter((path) => isIn(path, target) || stemOf(path) === stemOf(target)));
    } else if (/^(\.?\/)?\.\.(\/\.\.)*(\/\*.*|\/)?$/.test(word)) {
      const from = /dirname|import\.meta|__file__/.test(before) ? folder : root;
      const above = within(from, word.replace(/\/\*.*/, ''));
      const isOutside = above.startsWith('..') || (above !== root && isIn(above, root));
      if (isOutside && (!isCode || /['"`}]$/.test(before))) add(paths);
    } else if (!isCode || segments.includes('..') || word.startsWith('./')) add(named);
    else if (word.startsWith('/')) {
      const isAppended = /(\}|\+\s*['"`])$/.test(before) && !/url|api|host|origin/i.test(before);
      const isUrl = before.endsWith(':') || !(isAppended || BUILDS_PATH.test(before));
      add(named.filter((path) => !isUrl || (isIn(path, within(root, word)) && files.has(within(root, word)))));
    } else if (/['"`]$/.test(before) || (segments.length > 1 && /['"`]/.test(before))) {
      const isKey = /^['"]:/.test(plain.slice(index + word.length, index + word.length + 2));
      const isOwn = (path: string) => !isIn(root, path) && files.hasFolder(within(root, nameOf(path)));
      if (!isKey) add(named.filter((path) => !isOwn(path) || BUILDS_PATH.test(before)));
    }
  }
  return [...found];
}

const stemOf = (path: string) => path.replace(/\.[cm]?[jt]sx?$/, '');
