import { sha256 } from '../files/hash-file.js';
import { scriptIn } from './languages/node/scripts.js';
import type { PlannedService, Recipe } from './plan.js';
import type { Draft } from './plan-services.js';
import { unreachedBy } from './reach.js';
import { SETTINGS_FILE } from './settings.js';
import { folderOf, isIn, nameOf, type SourceFiles, within } from './source-files.js';

/** What belongs to a site, or to a server, in a folder that holds more than that. */
const OF_A_SITE = /^(src|public|client|frontend|[^/]+\.(html|css|[jt]sx|vue)|(vite|tailwind|postcss)\.config\.\w+)$/;
const OF_A_SERVER = /^(server|backend|api|server\.[cm]?[jt]s)$/;

/**
 * Gives each service the list of what its build does not get: the settings files and the other services' own files,
 * unless something in the service may lead to them. Folders that belong to no service are always kept.
 */
export async function withOmissions(files: SourceFiles, drafts: Draft[]): Promise<PlannedService[]> {
  const buildOf = ({ service }: Draft) => JSON.stringify([service.root, service.recipe]);
  const omits = new Map<string, string[]>();
  const services: PlannedService[] = [];
  for (const draft of drafts) {
    const build = buildOf(draft);
    const sharing = drafts.filter((other) => buildOf(other) === build);
    const omit = omits.get(build) ?? (drafts.length > 1 ? await omitOf(files, draft, sharing, drafts) : []);
    omits.set(build, omit);
    services.push({ ...draft.service, omit, recipe: fitted(files, draft.service.recipe, omit) });
  }
  return services;
}

async function omitOf(files: SourceFiles, draft: Draft, sharing: Draft[], all: Draft[]): Promise<string[]> {
  const { recipe } = draft.service;
  if (recipe.type === 'image') return [];
  const others = all.filter((other) => !sharing.includes(other) && other.service.recipe.type !== 'image');
  const candidates = await candidatesOf(files, draft, others);
  // A site is served from this folder, so a server that lies in it must go, whatever mentions it.
  const served = recipe.type === 'files' ? [recipe.folder] : recipe.type === 'steps' ? (recipe.outputs ?? []) : [];
  const exposed = serversIn(served, others);

  const unused = await unreachedBy(files, draft, sharing, candidates);
  const installed = (recipe.type === 'steps' && recipe.dependencies?.files) || [];
  const omit = [...new Set([...unused, ...exposed])].flatMap((path) => around(files, path, installed));
  return omit.filter((path) => !omit.some((other) => other !== path && isIn(other, path))).sort();
}

/** The folders of the services that run code from inside one of these folders. */
const serversIn = (folders: string[], drafts: Draft[]) =>
  drafts
    .filter(({ service }) => !service.site && folders.some((each) => each !== service.root && isIn(each, service.root)))
    .map(({ service }) => service.root);

async function candidatesOf(files: SourceFiles, { service }: Draft, others: Draft[]): Promise<string[]> {
  const { root, recipe } = service;
  const paths: string[] = [];
  for (const { service: other } of others) {
    if (!isIn(other.root, root)) paths.push(other.root);
    else if (other.site) {
      // A bundler finds a site's files without being told their names.
      if (recipe.type === 'steps' && recipe.build.some((step) => step.cwd === other.root && scriptIn(step).length > 0))
        continue;
      const page = await files.text(within(other.root, 'index.html'));
      const isLoaded = (name: string) => /\.[jt]s$/.test(name) && page.includes(`/${name}"`);
      paths.push(
        ...files.children(other.root).filter((path) => OF_A_SITE.test(nameOf(path)) || isLoaded(nameOf(path))),
      );
    } else if (service.site) paths.push(...files.children(other.root).filter((path) => OF_A_SERVER.test(nameOf(path))));
  }
  const needed = recipe.type === 'files' ? recipe.folder : root;
  const foreign = paths
    .filter((path) => !isIn(path, needed) && !isIn(path, root))
    // A Dockerfile may copy and use anything in its folder.
    .filter((path) => recipe.type !== 'dockerfile' || !isIn(root, path));
  return [...new Set([...foreign, SETTINGS_FILE, within(root, 'Procfile')])];
}

/** A path, or if it holds files that must be kept, all the rest of what it holds. */
function around(files: SourceFiles, path: string, kept: string[]): string[] {
  if (kept.includes(path)) return [];
  if (!kept.some((file) => isIn(path, folderOf(file)))) return [path];
  return files.children(path).flatMap((child) => around(files, child, kept));
}

/** The recipe for a build that gets only what is not omitted. */
function fitted(files: SourceFiles, recipe: Recipe, omit: string[]): Recipe {
  if (recipe.type !== 'steps' || recipe.dependencies?.files !== null) return recipe;
  // An install that may read any file is good only for the very files that it was given.
  const given = [...files.without(omit).manifest].sort(([a], [b]) => (a < b ? -1 : 1));
  const key = sha256(JSON.stringify([recipe.dependencies.key, given]));
  return { ...recipe, dependencies: { ...recipe.dependencies, key } };
}
