import { posix } from 'node:path';
import type { Warning } from '../../contract/warnings.js';
import { shellWord } from '../../files/shell-word.js';
import { ONLY_SERVICE } from '../../releases/service.js';
import { type Package, readPackage, scriptOf } from '../languages/node/package-json.js';
import { runsInMembers, scriptsReachedBy } from '../languages/node/reached-scripts.js';
import { membersNeededBy, workspaceOf } from '../languages/node/workspace.js';
import type { ServiceSettings, Services } from '../settings.js';
import { nameOf, type SourceFiles, shown, within } from '../source-files.js';
import { placeOfApi } from './api-place.js';
import { codeOf, localCallIn, outputsOf, servesFront, servesPages } from './app-code.js';
import type { Halves, Part } from './parts.js';

export interface Joined {
  services: Services;
  /** Whether they are a site and an API, rather than a server that serves the site. */
  isSplit: boolean;
  warnings: Warning[];
}

const ONLY_BUILDS_SITE =
  /^(tsc( -b| --noEmit)? && |vue-tsc( -b| --noEmit)? && )?(vite|react-scripts|ng|astro|vue-cli-service) build[^&;|]*$/;

/** Makes services of a front end and a back end. Undefined if it is not clear that they belong together. */
export async function joinHalves(files: SourceFiles, halves: Halves, envNames: string[]): Promise<Joined | undefined> {
  const { front, back, whole } = halves;
  const code = await codeOf(files, front, back);
  const call = localCallIn(code.front, envNames);
  const local = (path: string): Warning[] => {
    if (!call || !front.plan?.isSite) return [];
    const fix = call.variable ? `Set ${call.variable} to the app's own address, or use` : 'Use';
    const message = `${call.path} calls ${call.address}, which is the visitor's own machine. ${fix} a path with no host, such as ${path}/items.`;
    return [{ code: 'calls_localhost', message }];
  };
  const runsWhole = whole.plan && !whole.plan.isSite;

  if (front.plan?.isSite && servesFront(files, code.back, halves)) {
    // A server that needs neither an install nor a build runs from the top, where it may expect the site's folder.
    const isBare =
      front.plan.recipe.type === 'files' && isNode(back) && !back.isMember && !(await needsOwnInstall(files, halves));
    const server = runsWhole && (!whole.isGuess || isBare) ? whole : back;
    const settings = { ...server.settings, ...(await buildOfBoth(files, front, server)) };
    return { services: { [ONLY_SERVICE]: settings }, isSplit: false, warnings: local('/api') };
  }

  const { place, isProxied, warnings } = await placeOfApi(files, front, back, code);
  // With no proxy to say otherwise, a server with pages of its own, or a framework with API routes, keeps its paths.
  const hasApiRoutes = ['app', 'pages', 'src/app', 'src/pages', 'src/routes', 'server'].some(
    (folder) => within(front.root, folder) !== back.root && files.hasFolder(within(front.root, folder, 'api')),
  );
  if (!isProxied && back.root === whole.root && runsWhole && servesPages(code.back)) return undefined;
  if (!isProxied && !front.plan?.isSite && hasApiRoutes) return undefined;

  const api = { ...back.settings, ...place };
  const script = front.root === back.root && (await packageScript(files, back.root, 'build'));
  if (
    script &&
    ONLY_BUILDS_SITE.test(script) &&
    isNode(back) &&
    !/\b(dist|build|out|lib)\//.test(back.plan?.program ?? '')
  )
    api.build = false;
  return { services: { web: front.settings, api }, isSplit: true, warnings: [...warnings, ...local(place.path ?? '')] };
}

const isNode = ({ plan }: Part) => plan?.recipe.type !== 'steps' || plan.recipe.toolchain.name === 'Node';

async function needsOwnInstall(files: SourceFiles, { back, whole }: Halves): Promise<boolean> {
  const [own, top] = [await readPackage(files, back.root), await readPackage(files, whole.root)];
  return [...(own?.needs.keys() ?? [])].some((name) => !top?.needs.has(name));
}

async function packageScript(files: SourceFiles, folder: string, name: string) {
  const pkg = await readPackage(files, folder);
  return pkg && scriptOf(pkg, name);
}

/** A build command for a server that serves a front end, if nothing else builds that front end. */
async function buildOfBoth(files: SourceFiles, front: Part, server: Part): Promise<ServiceSettings> {
  const recipe = server.plan?.recipe;
  if (recipe?.type !== 'steps' || server.settings.build !== undefined || front.root === server.root) return {};
  const [site, own] = [await readPackage(files, front.root), await readPackage(files, server.root)];
  if (!site || !scriptOf(site, 'build')) return {};
  const isUploaded = outputsOf(front).some(
    (output) => output !== front.root && nameOf(output) !== 'public' && files.has(within(output, 'index.html')),
  );
  const builds = (command: string) =>
    runsInMembers(command) ||
    (/\bbuild\b/.test(command) && command.split(/[^\w.-]+/).includes(nameOf(front.root) || '..'));
  if (isUploaded || recipe.build.some(({ cwd }) => cwd === front.root) || server.plan?.commands?.some(builds))
    return {};
  if (own && scriptOf(own, 'heroku-postbuild') && scriptsReachedBy(own, ['npm run heroku-postbuild']).some(builds)) {
    return { build: 'npm run heroku-postbuild' };
  }

  const inOrder: Package[] = [];
  for (const pkg of own ? [site, own] : [site])
    inOrder.push(...membersNeededBy(pkg, await workspaceOf(files, pkg)), pkg);
  const folders = new Set(inOrder.filter((pkg) => scriptOf(pkg, 'build')).map(({ folder }) => folder));
  const steps = [...folders].map((folder) => {
    const path = posix.relative(`/${server.root}`, `/${folder}`);
    return path ? `(cd ${shellWord(path)} && npm run build)` : 'npm run build';
  });
  return { build: steps.join(' && ') };
}

export const describeHalves = ({ front, back }: Halves, { isSplit }: Joined) =>
  isSplit
    ? `Found a front end in ${shown(front.root)} and an API in ${shown(back.root)}.`
    : `The server in ${shown(back.root)} serves the front end in ${shown(front.root)}, so they are one service.`;
