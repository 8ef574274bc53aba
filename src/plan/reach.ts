import { readPackage } from './languages/node/package-json.js';
import { runsInMembers } from './languages/node/reached-scripts.js';
import { importedPackages, mayNamePaths, mentioned, type Text, textOf } from './mentions.js';
import type { Draft } from './plan-services.js';
import { SETTINGS_FILE } from './settings.js';
import { isIn, nameOf, type SourceFiles } from './source-files.js';

const MAX_PATHS = 300;
const READS_PROCFILE = /\b(foreman|nf|honcho|overmind)\s/;

/**
 * Those of the candidates to which nothing leads from a service: not its commands, its files or its links, nor anything
 * that these lead to. `sharing` are the services that have the same build. Empty if that cannot be told.
 */
export async function unreachedBy(files: SourceFiles, { service }: Draft, sharing: Draft[], candidates: string[]) {
  const { root, recipe } = service;
  const steps = recipe.type === 'steps' ? [...(recipe.dependencies?.steps ?? []), ...recipe.build] : [];
  const commands = sharing.flatMap(({ plan }) => plan.commands ?? []);
  const installsAbove = recipe.type === 'steps' && recipe.dependencies?.files === null && steps[0]?.cwd !== root;
  if (installsAbove || commands.some((command) => runsInMembers(command) || READS_PROCFILE.test(command))) return [];

  const unreached = new Set([...candidates, ...sharedPaths(files, root, candidates)]);
  if (unreached.size > MAX_PATHS) return [];
  const packages = await packagesAmong(files, [...unreached]);
  const queue = [root, ...sharing.flatMap(({ plan }) => plan.uses ?? [])];
  function reach(target: string): void {
    for (const path of unreached) if (isIn(path, target) && unreached.delete(path)) queue.push(path);
  }
  const search = (text: Text) => mentioned(files, root, text, [...unreached]).forEach(reach);

  for (const { cwd } of steps) reach(cwd);
  for (const text of commands) search({ text, folder: root, isCode: false });
  if (recipe.type === 'dockerfile') search(textOf(recipe.dockerfile, await files.text(recipe.dockerfile)));
  const seen = new Set<string>();
  for (const start of queue) {
    reach(start);
    const hidden = [...unreached];
    const paths = (files.manifest.has(start) ? [start] : files.below(start)).filter(
      (path) => !seen.has(path) && !hidden.some((each) => isIn(each, path)),
    );
    for (const path of paths) {
      seen.add(path);
      const real = files.real(path);
      if (real !== path) hidden.filter((each) => isIn(real, each) || isIn(each, real)).forEach(reach);
    }
    if (recipe.type === 'files') continue;
    const texts = await files.code(paths.filter((path) => mayNamePaths(path) && nameOf(path) !== SETTINGS_FILE));
    if (!texts) return [];
    for (const [path, text] of texts) {
      search(textOf(path, nameOf(path) === 'package.json' ? localDependenciesIn(text) : text));
      importedPackages(text)
        .flatMap((name) => packages.get(name) ?? [])
        .forEach(reach);
    }
  }
  return candidates.filter((path) => unreached.has(path));
}

/** What lies beside the service and belongs to no other. It is never omitted, but it may lead on to a candidate. */
function sharedPaths(files: SourceFiles, root: string, candidates: string[], folder = ''): string[] {
  if (isIn(root, folder)) return [];
  return files.children(folder).flatMap((path) => {
    const isData = files.has(path) && !mayNamePaths(path);
    if (path === root || candidates.includes(path) || isData) return [];
    return [root, ...candidates].some((each) => isIn(path, each)) ? sharedPaths(files, root, candidates, path) : [path];
  });
}

/** Folders by the name of their package, which a workspace lets others import without depending on it. */
async function packagesAmong(files: SourceFiles, paths: string[]): Promise<Map<string, string>> {
  const packages = new Map<string, string>();
  for (const path of paths) {
    const pkg = await readPackage(files, path).catch(() => undefined);
    if (pkg?.json.name) packages.set(pkg.json.name, path);
  }
  return packages;
}

/** The scripts that run are searched as commands. The others, such as `dev`, name every part of the app. */
const localDependenciesIn = (json: string) =>
  Array.from(json.matchAll(/"(?:file|link|portal):([^"]{1,500})"/g), ([, path]) => `"./${path}"`).join('\n');
