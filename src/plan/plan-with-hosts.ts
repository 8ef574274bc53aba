import type { Warning } from '../contract/warnings.js';
import { ShiponceError } from '../errors/error.js';
import { type HostFile, hostFilesOf } from './formats/hosts.js';
import type { Folder, FolderPlan } from './languages/language.js';
import { planFolder } from './languages/languages.js';
import { onlyServesSite } from './languages/node/app-kind.js';
import { emptyPackage, readPackage, scriptOf } from './languages/node/package-json.js';
import type { ServiceSettings } from './settings.js';
import { isIn, within } from './source-files.js';

const INSTALL = String.raw`(?:(?:npm|pnpm|yarn|bun) (?:install|i|ci)|yarn)(?: +-[\w=-]+)*`;
/** Shiponce's own install and build do as much as these, and its install is cached. */
const PLAIN_INSTALL = new RegExp(`^${INSTALL} *(?:&& *|$)`);
const PLAIN_BUILD = /^((npm|pnpm|yarn|bun) run|pnpm|yarn) build$/;

/**
 * Plans a folder with the commands, output folder and variables that its files for other hosts give. They fill in what
 * shiponce.json leaves open, and only where they are about the same kind of app: a site or a server.
 */
export async function planWithHosts(folder: Folder): Promise<FolderPlan> {
  const hosts = await hostFilesOf(folder.files, folder.root);
  if (hosts.length === 0) return planFolder(folder);

  const found = await planFolder({ ...folder, notes: [] }).catch((error) => {
    if (error instanceof ShiponceError && error.code === 'nothing_to_publish') return undefined;
    throw error;
  });
  if (found && found.recipe.type !== 'steps' && found.recipe.type !== 'files') return planFolder(folder);
  let taken: Taken = {};
  for (const host of hosts) {
    taken = await takenFrom(host, folder, found);
    const names = Object.entries(taken).flatMap(([name, value]) => (value === undefined ? [] : [name]));
    if (names.length > 0)
      folder.notes.push(`Taking from ${host.path}: ${names.join(', ').replace('builtTo', 'output')}.`);
    if (names.length > 0 || (host.start && found?.start)) break;
  }
  const { builtTo, install, build, start, output } = taken;
  const given = folder.settings;
  const settings = {
    ...given,
    install: given.install ?? install,
    build: given.build ?? build,
    start: given.start ?? start,
    output: given.output ?? output,
  };
  const plan = await planFolder({ ...folder, settings });
  return {
    ...adjusted(plan, hosts, folder, builtTo),
    warnings: [...(plan.warnings ?? []), ...hosts.flatMap(ignoredIn)],
  };
}

/** `builtTo` is one more place to look for a site whose build is known. */
type Taken = Pick<ServiceSettings, 'install' | 'build' | 'start' | 'output'> & { builtTo?: string };

async function takenFrom(host: HostFile, folder: Folder, found: FolderPlan | undefined): Promise<Taken> {
  const { files, root, settings, hasOtherServer } = folder;
  const pkg = await readPackage(files, root);
  const isStale = (command = '') => {
    const script = /^npm (?:run )?([\w:-]+)$/.exec(command)?.[1];
    return script !== undefined && !(pkg && scriptOf(pkg, script));
  };
  const command = host.build?.replace(PLAIN_INSTALL, '');
  const isOwnBuild = !command || isStale(command) || PLAIN_BUILD.test(command) || settings.build !== undefined;
  const commands = {
    install:
      (settings.install === undefined && pkg && host.install?.replace(PLAIN_INSTALL, '') && host.install) || undefined,
    build: isOwnBuild ? undefined : command,
  };
  const isOpen = !settings.start && settings.output === undefined;
  const isServer = found && !found.isSite;

  if (host.start && !isStale(host.start) && !onlyServesSite(pkg ?? emptyPackage(root), host.start)) {
    if (!isOpen || hasOtherServer || (settings.type ?? 'web') !== 'web' || settings.schedule) return {};
    // Another language's build command is an install, which its own recipe does.
    return {
      ...(pkg && commands),
      start: found?.start && /^npm (run )?start$/.test(host.start) ? undefined : host.start,
    };
  }
  // A host of sites builds only the pages of a server that no framework makes.
  if (isServer) return found.role === 'front' ? commands : {};

  const place = host.output === undefined ? undefined : within(root, host.output);
  if (!isOpen || place === undefined || !isIn(root, place) || place.startsWith('..')) return pkg ? commands : {};
  const output = within(host.output ?? '');
  if (found?.recipe.type === 'steps') return { ...commands, builtTo: place };
  if (files.has(within(place, 'index.html')))
    return { ...(pkg && commands), output: place === root && found ? undefined : output };
  return commands.build ? { ...commands, output } : {};
}

function adjusted(plan: FolderPlan, hosts: HostFile[], { files }: Folder, builtTo: string | undefined): FolderPlan {
  if (plan.recipe.type !== 'steps') return plan;
  const merged = (key: 'buildEnv' | 'startEnv'): Record<string, string> =>
    Object.assign({}, ...hosts.toReversed().map((host) => host[key]));
  const build = plan.recipe.build.map((step) => ({ ...step, env: { ...merged('buildEnv'), ...step.env } }));
  let { outputs } = plan.recipe;
  if (outputs && builtTo !== undefined) {
    // A page that is there before the build may be the build's input, so it is the last resort.
    const isInSource = files.has(within(builtTo, 'index.html'));
    outputs = [...new Set(isInSource ? [...outputs, builtTo] : [builtTo, ...outputs])];
  }
  const start = plan.start && { ...plan.start, env: { ...merged('startEnv'), ...plan.start.env } };
  return { ...plan, start, recipe: { ...plan.recipe, build, outputs } };
}

const ignoredIn = ({ path, ignored = [] }: HostFile): Warning[] =>
  ignored.length === 0
    ? []
    : [{ code: 'settings_not_applied', message: `Not applied from ${path}: ${ignored.join('; ')}.` }];
