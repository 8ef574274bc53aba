import { posix } from 'node:path';
import type { Warning } from '../../contract/warnings.js';
import { ShiponceError } from '../../errors/error.js';
import { isPrivate } from '../files.js';
import { find, type OpenSite } from '../lookup.js';
import { type File, forEachInTurns, listed, SCRIPT } from '../reading.js';
import { isRedirect } from '../rules/redirects.js';
import type { Tree } from '../tree.js';
import { contentsOf, OTHER_LANGUAGE, type Suspicion } from './contents.js';
import { FUNCTION_PATH, referencesOf } from './references.js';

const FUNCTION_FILE = /^\/(api|functions|netlify\/functions)\/(.+)\.\w+$/;
const MAX_SERVER_FILES = 200;

/** Code that a server would run, with the paths that it would answer. */
interface Program {
  name: string;
  routes: string[];
}

interface Surroundings {
  /** The app's folder in the source, whose functions a build leaves out of the site. */
  app: Tree;
  /** Whether another service answers this path. */
  isElsewhere(path: string): boolean;
}

/** Warns of the files that visitors will not get. Throws if the site cannot work without running one of them. */
export async function reviewWithheld(site: OpenSite, { app, isElsewhere }: Surroundings): Promise<Warning[]> {
  const { tree, screen } = site.files;
  const withheld: { file: File; suspicion: Suspicion }[] = [];
  const files = tree.all().filter(({ path }) => !isPrivate(path) && !isPrivate(tree.realPath(path)));
  await forEachInTurns(files, async (file) => {
    const suspicion = await screen.objection(file);
    if (suspicion) withheld.push({ file, suspicion });
  });
  const depthOf = ({ path }: File) => path.split('/').length;
  withheld.sort((a, b) => depthOf(a.file) - depthOf(b.file) || (a.file.path < b.file.path ? -1 : 1));

  const code = withheld.filter(({ suspicion }) => suspicion.what === 'server code').map(({ file }) => file);
  const leftOut = await functionsOf(app, tree);
  const programs = [...(await programsOf(tree, code)), ...(await programsOf(app, leftOut))];
  const needs = programs.length > 0 ? await needsOf(site, programs, isElsewhere) : [];
  if (needs.length > 0) {
    const others = programs.map(({ name }) => name).filter((name) => !needs.some((need) => need.name === name));
    throw new ShiponceError(
      'server_code_needed',
      `This site needs code that only a server can run: ${listed(needs.map(({ name, why }) => `${name} (${why})`))}. ` +
        (others.length > 0 ? `Its other server code is ${listed(others)}. ` : '') +
        'A static site runs none, so nothing was published. Move that code into a server, with a "start" script, a ' +
        'Dockerfile or a service in shiponce.json, or remove what leads to it. If a file is only there to be downloaded, ' +
        'list it under "publicFiles" in shiponce.json.',
    );
  }

  const warnings: Warning[] = [];
  if (withheld.length > 0) {
    const kinds = [...new Set(withheld.map(({ suspicion }) => suspicion.what))].map((what) => {
      const names = withheld.filter(({ suspicion }) => suspicion.what === what).map(({ file }) => file.path.slice(1));
      return `${listed(names, 30)} (${what})`;
    });
    warnings.push({
      code: 'files_withheld',
      message: `Visitors do not get these files: ${kinds.join('; ')}. If the site is meant to offer one, list it under "publicFiles" in shiponce.json.`,
    });
  }
  if (leftOut.length > 0) {
    warnings.push({
      code: 'functions_not_run',
      message: `These functions do not run, as this is a static site: ${listed(leftOut.map(({ path }) => path.slice(1)))}. If the app needs them, move them into a server.`,
    });
  }
  return warnings;
}

/** The functions that lie beside the site, not in it. */
async function functionsOf(app: Tree, site: Tree): Promise<File[]> {
  const functions: File[] = [];
  const candidates = app
    .all()
    .filter(({ path }) => FUNCTION_FILE.test(path) && !path.includes('/node_modules/') && !site.file(path));
  for (const file of candidates.slice(0, MAX_SERVER_FILES)) {
    const { suspicion } = await contentsOf(app.localPath, file);
    if (suspicion?.isEndpoint || (suspicion && OTHER_LANGUAGE.test(file.path))) functions.push(file);
  }
  return functions;
}

async function programsOf(tree: Tree, files: File[]): Promise<Program[]> {
  const programs: Program[] = [];
  for (const file of files.filter(({ path }) => !path.includes('/node_modules/')).slice(0, MAX_SERVER_FILES)) {
    const { path } = file;
    const isServerPage = !SCRIPT.test(path) && (await contentsOf(tree.localPath, file)).suspicion?.isEndpoint;
    if (!isServerPage && !SCRIPT.test(path) && !OTHER_LANGUAGE.test(path)) continue;
    const routes = [path];
    if (isServerPage) routes.push(path.replace(/(\/index)?\.\w+$/, ''));
    const [, folder, name = ''] = FUNCTION_FILE.exec(path) ?? [];
    const route = `/${name}`.replace(/\/index$/, '');
    if (folder && !/\/_/.test(route)) {
      routes.push(folder === 'api' ? `/api${route}` : `/.netlify/functions/${name.split('/')[0]}/[...rest]`);
      if (folder === 'functions') routes.push(route);
    }
    // A server names its routes itself, as in `app.get('/api/items')`.
    const { references } = await referencesOf(tree.localPath, file);
    for (const { address, use } of references) if (use !== 'load' && address.startsWith('/')) routes.push(address);
    programs.push({ name: path.slice(1), routes: routes.filter(Boolean).slice(0, 100) });
  }
  return programs;
}

async function needsOf(site: OpenSite, programs: Program[], isElsewhere: (path: string) => boolean) {
  const needs = new Map<string, string>();
  const wanted: { path: string; why: string; isCall: boolean }[] = [];
  for (const [path, uses] of (await site.files.screen.browserSide()).uses) {
    const isEndpoint = FUNCTION_PATH.test(path) || /\.php$/i.test(path);
    const from = uses.get('call') ?? (isEndpoint ? uses.get('mention') : undefined);
    const linker = FUNCTION_PATH.test(path) && !posix.extname(path) ? uses.get('link') : undefined;
    const caller = from ?? linker;
    if (caller && path.startsWith('/')) wanted.push({ path, why: `${caller.slice(1)} calls ${path}`, isCall: true });
  }
  for (const { to, status } of site.redirects) {
    const path = to.replace(/[?#].*/, '').replace(/:[a-z]\w*/gi, '*');
    // A target that is all placeholder, such as `/:splat`, leads nowhere in particular.
    const isSpecific = /^\/[^*/]/.test(path);
    // Any other redirect may lead to a page of a single-page app.
    if (isSpecific && (!isRedirect(status) || FUNCTION_PATH.test(path) || path.endsWith('.php')))
      wanted.push({ path, why: `a rule leads to ${to}`, isCall: false });
  }

  await forEachInTurns(wanted.slice(0, 2000), async ({ path, why, isCall }) => {
    const answering = programs.filter(({ routes }) => routes.some((route) => answers(route, path)));
    if (answering.length === 0 || isElsewhere(path)) return;
    const found = await find(site, { host: '', path, query: '' });
    const served = found && ('location' in found || (found.status === 200 && found.file));
    // A catch-all rule gives the home page for any path, which is no answer to a call.
    const isHomePage =
      found && 'file' in found && found.file?.path === '/index.html' && !/^\/(index(\.html)?)?$/.test(path);
    if (served && !(isHomePage && (isCall || FUNCTION_PATH.test(path)))) return;
    for (const { name } of answering) needs.set(name, needs.get(name) ?? why);
  });
  return [...needs].map(([name, why]) => ({ name, why }));
}

/** Whether a route such as `/api/[id]`, `/items/:id` or `/api/[...rest]` takes the path, in which `*` is unknown. */
function answers(route: string, path: string): boolean {
  if (route[1] !== path[1] && !/[[:{<*]/.test(route[1] ?? '')) return false;
  const parts = path.split('/').filter(Boolean);
  const wanted = route.split('/').filter(Boolean);
  for (const [index, name] of wanted.entries()) {
    if (/^\[(\[|\.\.\.)/.test(name) || (name === '*' && index > 0)) return true;
    const part = parts[index];
    if (part === '*' && index > 0 && index === parts.length - 1) return true;
    if (part === undefined || (part.replace(/\*$/, '') !== name && !/^[[:{<]/.test(name))) return false;
  }
  return parts.length === wanted.length;
}
