import type { Package } from './package-json.js';
import { relativeTo, type SourceFiles, within } from '../../source-files.js';

const SERVER_PACKAGES = [
  'express',
  'fastify',
  'koa',
  'hono',
  'polka',
  'restify',
  'socket.io',
  '@hapi/hapi',
  '@nestjs/core',
];
const IMPORTS_SERVER = new RegExp(
  `(require\\(|from|import\\()\\s?['"](node:)?(https?|http2|net|ws|${SERVER_PACKAGES.join('|')})['"]`,
);
const ENTRIES = ['', 'src', 'server', 'backend', 'api'].flatMap((folder) =>
  ['server', 'index', 'app', 'main'].flatMap((name) =>
    ['js', 'mjs', 'cjs'].map((type) => within(folder, `${name}.${type}`)),
  ),
);
const SERVER_FILE =
  /^([^/]+\.php|(app|main|manage|server|wsgi)\.py|go\.mod|config\.ru|pom\.xml|[^/]+\.csproj|server\.[cm]?[jt]s)$/;
const BACK_END = /^(server|backend|api)\/(package\.json|requirements\.txt|go\.mod|(server|index)\.ts)$/;
const SCRIPT = /\.[cm]?[jt]s$/;
const MAX_SCRIPTS_READ = 40;

/** The web framework among what the package needs to run. */
export function serverPackageOf({ json }: Package): string | undefined {
  return SERVER_PACKAGES.find((name) => json.dependencies?.[name] !== undefined);
}

/** The file that starts a Node server, in a package with no command that names it. */
export async function serverEntryOf(files: SourceFiles, pkg: Package): Promise<string | undefined> {
  const own = files.below(pkg.folder).map((path) => relativeTo(pkg.folder, path));
  const candidates = new Set([
    within(pkg.json.main ?? 'server.js'),
    ...ENTRIES,
    ...own.filter((path) => /^[^/]+\.[cm]?js$/.test(path)),
  ]);
  const page = await files.text(within(pkg.folder, 'index.html'));
  const forBrowsers = new Set(
    Array.from(page.matchAll(/\ssrc=["']?([^"'\s>?]{1,200})/g), ([, src = '']) => within(src)),
  );
  const present = [...candidates].filter((path) => files.has(within(pkg.folder, path)) && !forBrowsers.has(path));
  for (const entry of present.slice(0, MAX_SCRIPTS_READ)) {
    const text = await files.text(within(pkg.folder, entry));
    if (!/\.listen\s?\(|\bserve\(/.test(text)) continue;
    if (IMPORTS_SERVER.test(text) || text.includes('process.env.PORT') || serverPackageOf(pkg)) return entry;
  }
  // What `npm start` runs when there is no script.
  return files.has(within(pkg.folder, 'package.json')) && present.includes('server.js') ? 'server.js' : undefined;
}

/**
 * A file that shows an app's folder to hold a server which cannot be started without being told how. A back end in a
 * subfolder counts only if the site is the whole folder.
 */
export function serverFileIn(files: SourceFiles, folder: string, site: string | undefined): string | undefined {
  const signs = site === folder ? [SERVER_FILE, BACK_END] : [SERVER_FILE];
  return files.below(folder).find((path) => signs.some((sign) => sign.test(relativeTo(folder, path))));
}

/** Whether an app's own code reads `PORT`, judged by its shallowest scripts. Undefined if there are too many to tell. */
export async function readsPort(files: SourceFiles, folder: string): Promise<boolean | undefined> {
  const scripts = files.below(folder).filter((path) => SCRIPT.test(path));
  scripts.sort((a, b) => a.split('/').length - b.split('/').length);
  for (const path of scripts.slice(0, MAX_SCRIPTS_READ)) {
    if (/env(\.|\[['"])PORT\b|\bPORT\b[^\n]{0,80}= process\.env\b/.test(await files.text(path))) return true;
  }
  return scripts.length > MAX_SCRIPTS_READ || scripts.length === 0 ? undefined : false;
}
