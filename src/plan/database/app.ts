import { emptyPackage, type Package, readPackage } from '../languages/node/package-json.js';
import { membersNeededBy, workspaceOf } from '../languages/node/workspace.js';
import { withoutComments } from '../mentions.js';
import { nameOf, type SourceFiles, within } from '../source-files.js';

const CODE =
  /\.([cm]?[jt]sx?|svelte|astro|py|go|rb|php|rs|java|prisma|sql)$|(^|\/)(\.env(\.local|\.production)?|Dockerfile|database\.yml)$/;
const NOT_THE_APP =
  /(^|\/)(node_modules|\.venv|vendor|tests?|__tests__|examples?|docs|attached_assets|\.next)\/|\.(test|spec|d)\.\w+$/;
const MOST_FILES = 1000;
const MOST_BYTES = 200_000;
const MANIFESTS =
  /^(requirements.*\.txt|pyproject\.toml|Pipfile|go\.mod|Gemfile|Cargo\.toml|composer\.json|pom\.xml|build\.gradle(\.kts)?|deno\.jsonc?)$/;

/** What one service's folder says about its database. */
export interface App {
  files: SourceFiles;
  root: string;
  /** Its own package first, then those of its workspace that it depends on. */
  packages: Package[];
  /** The lists of dependencies of other languages, as one text without comments. */
  manifests: string;
  /** The texts of its code by path, read when first asked for. */
  code(): Promise<Map<string, string>>;
}

export async function readApp(files: SourceFiles, root: string): Promise<App> {
  // A Dockerfile's app is built whatever its package.json holds.
  const packages = await packagesOf(files, root).catch(() => [emptyPackage(root)]);
  const lists = [root, within(root, 'requirements')].flatMap((folder) => files.children(folder));
  const texts = lists
    .filter((path) => MANIFESTS.test(nameOf(path)) || /(^|\/)requirements\/[^/]+\.txt$/.test(path))
    .slice(0, 20);
  const manifests = (await Promise.all(texts.map((path) => files.text(path)))).join('\n').replace(/^[ \t]*#.*/gm, '');
  let code: ReturnType<App['code']> | undefined;
  return { files, root, packages, manifests, code: () => (code ??= readCode(files, packages)) };
}

async function packagesOf(files: SourceFiles, root: string): Promise<Package[]> {
  const own = await readPackage(files, root);
  return own ? [own, ...membersNeededBy(own, await workspaceOf(files, own))] : [emptyPackage(root)];
}

async function readCode(files: SourceFiles, packages: Package[]): Promise<Map<string, string>> {
  const isSmall = (path: string) => {
    const entry = files.manifest.get(path);
    return entry !== undefined && 'size' in entry && entry.size <= MOST_BYTES;
  };
  const paths = packages.flatMap(({ folder }) =>
    files.below(folder).filter((path) => !NOT_THE_APP.test(path.slice(folder.length))),
  );
  const likeliest = [...new Set(paths)]
    .filter((path) => CODE.test(path) && isSmall(path))
    .sort((a, b) => Number(!isAboutData(a)) - Number(!isAboutData(b)));
  const texts = (await files.code(likeliest.slice(0, MOST_FILES))) ?? (await files.code(likeliest.slice(0, 30)));
  return new Map(
    [...(texts ?? [])].map(([path, text]) => [path, withoutComments(text).replace(/^[ \t]*(#|--).*/gm, '')]),
  );
}

const isAboutData = (path: string) => /db|data|schema|prisma|drizzle|knex|migrat|settings|storage|\.env/i.test(path);

/** Each line of the code that matches, as `path:line` and the match. */
export async function linesMatching(app: App, pattern: RegExp) {
  const found: { path: string; at: string; match: RegExpExecArray }[] = [];
  for (const [path, text] of await app.code()) {
    for (const [index, line] of text.split('\n').entries()) {
      const match = pattern.exec(line.slice(0, 500));
      if (match) found.push({ path, at: `${path}:${index + 1}`, match });
    }
  }
  return found;
}
