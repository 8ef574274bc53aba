import { shellWord } from '../../../files/shell-word.js';
import { relativeTo, type SourceFiles, within } from '../../source-files.js';
import type { Package } from './package-json.js';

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
  ['server', 'index', 'app', 'main'].map((name) => within(folder, name)),
);
const SCRIPT = /\.[cm]?[jt]s$/;
const MAX_SCRIPTS_READ = 40;

/** The web framework among what the package needs to run. */
export function serverPackageOf({ json }: Package): string | undefined {
  return SERVER_PACKAGES.find((name) => json.dependencies?.[name] !== undefined);
}

/** The file that starts a Node server, in a package with no command that names it. */
export async function serverEntryOf(files: SourceFiles, pkg: Package): Promise<string | undefined> {
  const entry = await listeningFile(files, pkg, ['js', 'mjs', 'cjs']);
  // What `npm start` runs when there is no script.
  const hasDefault = ['package.json', 'server.js'].every((name) => files.has(within(pkg.folder, name)));
  return entry ?? (hasDefault && !(await loadedByPage(files, pkg)).has('server.js') ? 'server.js' : undefined);
}

/** The command for a server in TypeScript, if the package has a tool that runs it without a build. */
export async function typeScriptStartOf(files: SourceFiles, pkg: Package): Promise<string | undefined> {
  const runner = ['tsx', 'ts-node'].find((name) => pkg.needs.has(name));
  const entry = runner && (await listeningFile(files, pkg, ['ts', 'mts']));
  return entry && `${runner} ${shellWord(entry)}`;
}

async function loadedByPage(files: SourceFiles, pkg: Package): Promise<Set<string>> {
  const page = await files.text(within(pkg.folder, 'index.html'));
  return new Set(Array.from(page.matchAll(/\ssrc=["']?([^"'\s>?]{1,200})/g), ([, src = '']) => within(src)));
}

/** A file of one of these types that listens for requests, relative to the package. */
export async function listeningFile(files: SourceFiles, pkg: Package, types = ['js', 'mjs', 'cjs', 'ts', 'mts']) {
  const own = files.below(pkg.folder).map((path) => relativeTo(pkg.folder, path));
  const { main = 'server.js' } = pkg.json;
  const hasType = (path: string) => types.some((type) => path.endsWith(`.${type}`));
  const candidates = new Set([
    ...(types.includes('js') || hasType(main) ? [within(main)] : []),
    ...ENTRIES.flatMap((entry) => types.map((type) => `${entry}.${type}`)),
    ...own.filter((path) => !path.includes('/') && hasType(path)),
  ]);
  const forBrowsers = await loadedByPage(files, pkg);
  const present = [...candidates].filter((path) => files.has(within(pkg.folder, path)) && !forBrowsers.has(path));
  for (const entry of present.slice(0, MAX_SCRIPTS_READ)) {
    const text = await files.text(within(pkg.folder, entry));
    if (!/\.listen\s?\(|\bserve\(/.test(text)) continue;
    if (IMPORTS_SERVER.test(text) || text.includes('process.env.PORT') || serverPackageOf(pkg)) return entry;
  }
  return undefined;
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
