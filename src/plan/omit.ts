import { sha256 } from '../files/hash-file.js';
import { readPackage } from './languages/node/package-json.js';
import { runsInMembers } from './languages/node/reached-scripts.js';
import { mayNamePaths, mentioned, type Text, textOf } from './mentions.js';
import type { PlannedService, Recipe } from './plan.js';
import type { Draft } from './plan-services.js';
import { SETTINGS_FILE } from './settings.js';
import { folderOf, isIn, nameOf, type SourceFiles, within } from './source-files.js';

/** What belongs to a site, or to a server, in a folder that holds more than that. */
const OF_A_SITE = /^(src|public|client|frontend|[^/]+\.(html|css|[jt]sx|vue)|(vite|tailwind|postcss)\.config\.\w+)$/;
const OF_A_SERVER = /^(server|backend|api|server\.[cm]?[jt]s)$/;
const READS_PROCFILE = /\b(foreman|nf|honcho|overmind)\s/;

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
    services.push({ ...draft.service, omit, recipe: keyed(files, draft.service.recipe, omit) });
  }
  return services;
}

async function omitOf(files: SourceFiles, draft: Draft, sharing: Draft[], all: Draft[]): Promise<string[]> {
  const { recipe } = draft.service;
  if (recipe.type === 'image') return [];
  const others = all.filter((other) => !sharing.includes(other) && other.service.recipe.type !== 'image');
  const candidates = await candidatesOf(files, draft, others);
  // A site is served from this folder, so a server that lies in it must go, whatever mentions it.
  const served = recipe.type === 'files' ? [recipe.folder] : recipe.type === 'node' ? (recipe.outputs ?? []) : [];
  const exposed = others
    .filter(({ service }) => !service.site && served.some((each) => each !== service.root && isIn(each, service.root)))
    .map(({ service }) => service.root);

  const unused = await unusedOf(files, draft, sharing, candidates);
  const installed = (recipe.type === 'node' && recipe.dependencies?.files) || [];
  const omit = [...new Set([...unused, ...exposed])].flatMap((path) => around(files, path, installed));
  return omit.filter((path) => !omit.some((other) => other !== path && isIn(other, path))).sort();
}

async function candidatesOf(files: SourceFiles, { service }: Draft, others: Draft[]): Promise<string[]> {
  const { root, recipe } = service;
  const paths: string[] = [];
  for (const { service: other } of others) {
    if (!isIn(other.root, root)) paths.push(other.root);
    else if (other.site) {
      const page = await files.text(within(other.root, 'index.html'));
      const isLoaded = (name: string) => /\.[jt]s$/.test(name) && page.includes(`/${name}"`);
      paths.push(
        ...childrenOf(files, other.root).filter((path) => OF_A_SITE.test(nameOf(path)) || isLoaded(nameOf(path))),
      );
    } else if (service.site)
      paths.push(...childrenOf(files, other.root).filter((path) => OF_A_SERVER.test(nameOf(path))));
  }
  const needed = recipe.type === 'files' ? recipe.folder : root;
  const foreign = paths
    .filter((path) => !isIn(path, needed) && !isIn(path, root))
    // A Dockerfile may copy and use anything in its folder.
    .filter((path) => recipe.type !== 'dockerfile' || !isIn(root, path));
  return [...new Set([...foreign, SETTINGS_FILE, within(root, 'Procfile')])];
}

/** Those of the candidates to which nothing leads, from the service's commands and files or from what those lead to. */
async function unusedOf(files: SourceFiles, { service }: Draft, sharing: Draft[], candidates: string[]) {
  const { root, recipe } = service;
  const steps = recipe.type === 'node' ? [...(recipe.dependencies?.steps ?? []), ...recipe.build] : [];
  const commands = sharing.flatMap(({ plan }) => plan.commands ?? []);
  const installsAbove = recipe.type === 'node' && recipe.dependencies?.files === null && steps[0]?.cwd !== root;
  if (installsAbove || commands.some((command) => runsInMembers(command) || READS_PROCFILE.test(command))) return [];

  // Shared folders are never omitted, but those that the service uses may lead on to a candidate.
  const shared = childrenOf(files, '').filter((path) => !isIn(path, root) && !candidates.includes(path));
  const open = new Set([
    ...candidates,
    ...(root ? shared.filter((path) => !candidates.some((each) => isIn(path, each))) : []),
  ]);
  const queue = [root];
  function reach(target: string): void {
    for (const path of open) if (isIn(path, target) && open.delete(path)) queue.push(path);
  }
  const search = (text: Text) => mentioned(files, root, text, [...open]).forEach(reach);
  const packages = new Map<string, string>();
  for (const path of candidates) {
    const pkg = await readPackage(files, path).catch(() => undefined);
    if (pkg?.json.name) packages.set(pkg.json.name, path);
  }

  for (const folder of sharing.flatMap(({ plan }) => plan.uses ?? [])) queue.push(folder);
  for (const { cwd } of steps) reach(cwd);
  for (const text of commands) search({ text, folder: root, isCode: false });
  if (recipe.type === 'dockerfile') search(textOf(recipe.dockerfile, await files.text(recipe.dockerfile)));
  const seen = new Set<string>();
  for (const start of queue) {
    reach(start);
    const paths = (files.manifest.has(start) ? [start] : files.below(start)).filter(
      (path) => !seen.has(path) && ![...open].some((each) => isIn(each, path)),
    );
    for (const path of paths) {
      seen.add(path);
      const real = files.real(path);
      if (real !== path) for (const each of open) if (isIn(real, each) || isIn(each, real)) reach(each);
    }
    if (recipe.type === 'files') continue;
    const texts = await files.code(paths.filter((path) => mayNamePaths(path) && nameOf(path) !== SETTINGS_FILE));
    if (!texts) return [];
    for (const [path, text] of texts) {
      // The scripts that run are among the commands. The rest, such as `dev`, name every part of the app.
      search(
        textOf(
          path,
          nameOf(path) === 'package.json'
            ? (text.match(/"(file|link|portal):[^"]*"/g) ?? []).join('\n').replace(/"\w+:/g, '"./')
            : text,
        ),
      );
      for (const [name, folder] of packages) {
        if (
          ['from ', 'require(', 'import(', 'resolve('].some((call) =>
            importsOf(call, name).some((each) => text.includes(each)),
          )
        )
          reach(folder);
      }
    }
  }
  return candidates.filter((path) => open.has(path));
}

const importsOf = (call: string, name: string) =>
  ["'", '"'].flatMap((quote) => [`${call}${quote}${name}${quote}`, `${call}${quote}${name}/`]);

function childrenOf(files: SourceFiles, folder: string): string[] {
  const depth = folder ? folder.split('/').length + 1 : 1;
  return [...new Set(files.below(folder).map((path) => path.split('/', depth).join('/')))];
}

/** A path, or if it holds files that must be kept, all the rest of what it holds. */
function around(files: SourceFiles, path: string, kept: string[]): string[] {
  if (kept.includes(path)) return [];
  if (!kept.some((file) => isIn(path, folderOf(file)))) return [path];
  return childrenOf(files, path).flatMap((child) => around(files, child, kept));
}

/** An install that may read any file is good only for the very files that it was given. */
function keyed(files: SourceFiles, recipe: Recipe, omit: string[]): Recipe {
  if (recipe.type !== 'node' || recipe.dependencies?.files !== null) return recipe;
  const given = [...files.without(omit).manifest].sort(([a], [b]) => (a < b ? -1 : 1));
  const key = sha256(JSON.stringify([recipe.dependencies.key, given]));
  return { ...recipe, dependencies: { ...recipe.dependencies, key } };
}
