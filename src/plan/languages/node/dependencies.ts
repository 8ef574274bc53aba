import { posix } from 'node:path';
import type { Command } from '../../../contract/release.js';
import { sha256 } from '../../../files/hash-file.js';
import { shellWord } from '../../../files/shell-word.js';
import type { Dependencies } from '../../recipe.js';
import { folderOf, invalid, relativeTo, type SourceFiles, within } from '../../source-files.js';
import type { Package } from './package-json.js';
import { LOCKFILES, type PackageManager } from './package-manager.js';
import { type Additions, prepareInstall, SET_ASIDE } from './prepare-install.js';
import { type Scripts, TOOLS } from './scripts.js';
import type { Workspace } from './workspace.js';

const SETTINGS = ['package.json', '.npmrc', '.yarnrc', '.pnpmfile.cjs', 'bunfig.toml', ...LOCKFILES.keys()];
/** What package managers, and the install scripts of common packages, read. */
const READ_BY_INSTALLS = /^(patches|\.yarn\/(patches|plugins|cache))\/|^(prisma\/.*|schema)\.prisma$/;

export interface Install {
  files: SourceFiles;
  workspace: Workspace;
  manager: PackageManager;
  /** The managers that its commands call. */
  called: PackageManager[];
  scripts: Scripts;
  app: Package;
  /** Packages that the build needs beyond the app's own. */
  added?: Record<string, string>;
}

/** The package manager's own install, on just the files that it depends on. */
export function cachedInstall(install: Install): Dependencies {
  const { files, workspace, manager, scripts, app, added } = install;
  const packages = [workspace.root, ...workspace.members];
  const edits = packages.map(({ folder }): [string, Additions] => [
    within(folder, 'package.json'),
    {
      ...(folder === workspace.root.folder && manager.added),
      ...(folder === app.folder && added && { dependencies: added }),
    },
  ]);
  const steps: Command[] = [
    prepareInstall(workspace.root.folder, edits),
    ...fetchManager(install),
    // pnpm leaves build tools out under NODE_ENV=production, and its flag against that differs between versions.
    scripts.command(
      { ...workspace.root, json: { scripts: {} } },
      `unset NODE_ENV\n${manager.install}`,
      `${manager.name} install`,
    ),
  ];
  const needed = filesNeeded(files, workspace);
  if (needed.some((path) => files.real(path) !== path) || packages.some(({ folder }) => hasModules(files, folder))) {
    // The whole source is there, so package.json is not edited: nothing would put it back.
    return customInstall(install, manager.install);
  }

  const byPath = new Map(packages.map((pkg) => [within(pkg.folder, 'package.json'), pkg.json]));
  const contents = needed.map((path) => {
    const json = byPath.get(path);
    if (!json) return [path, files.manifest.get(path)];
    const ignored = [...SET_ASIDE, ...(packages.length === 1 ? ['version'] : [])];
    return [path, Object.entries(json).filter(([field]) => !ignored.includes(field))];
  });
  return { key: keyOf([steps, contents]), files: needed, steps };
}

/** An install that may read any of the source. Its key gets the files once it is known which of them are omitted. */
export function customInstall(install: Install, command: string): Dependencies {
  const steps = [
    ...fetchManager(install),
    install.scripts.command(install.workspace.root, `unset NODE_ENV\n${command}`, command),
  ];
  return { key: keyOf(steps), files: null, steps };
}

/**
 * An install makes the programs of the source's own packages executable. Copying the source over the install undoes
 * that, so this step does it again.
 */
export function restoreRunBits({ files, workspace: { root, members }, app }: Install): Command[] {
  const hasOwnPrograms =
    members.some(({ json }) => json.bin) ||
    [root, ...members].some((pkg) => localDependencies(files, pkg).some((path) => files.hasFolder(path)));
  if (!hasOwnPrograms) return [];
  const script =
    'for bin in node_modules/.bin/* "$1"/node_modules/.bin/*; do [ ! -f "$bin" ] || [ -x "$bin" ] || chmod +x "$bin"; done';
  const appFolder = `./${relativeTo(root.folder, app.folder)}`;
  return [{ argv: ['sh', '-c', script, 'sh', appFolder], label: 'make local programs runnable', cwd: root.folder }];
}

function fetchManager({ manager, called, workspace }: Install): Command[] {
  const others = called.filter(({ name }) => name !== manager.name);
  const flags = `--prefix ${TOOLS} --engine-strict --no-audit --no-fund --loglevel=error --dangerously-allow-all-scripts`;
  return [manager, ...others]
    .filter(({ packages }) => packages.length > 0)
    .map(({ packages }) => {
      const tries = packages.map((name) => `npm install ${flags} ${shellWord(name)}`);
      const script = `mkdir -p ${TOOLS} && { ${tries.join(' || ')}; }`;
      return { argv: ['sh', '-c', script], label: `fetch ${packages.join(' or ')}`, cwd: workspace.root.folder };
    });
}

/** Manifests, lockfiles and settings, the programs that get linked, and the folders and tarballs that are depended on. */
function filesNeeded(files: SourceFiles, { root, members }: Workspace): string[] {
  const named = SETTINGS.map((name) => within(root.folder, name));
  const localFolders = new Set<string>();
  for (const pkg of [root, ...members]) {
    const { bin = {} } = pkg.json;
    for (const name of ['package.json', ...(typeof bin === 'string' ? [bin] : Object.values(bin))]) {
      named.push(within(pkg.folder, name));
    }
    for (const path of localDependencies(files, pkg))
      files.has(path) ? named.push(path) : localFolders.add(files.real(path));
  }
  const isLocal = (path: string): boolean =>
    path !== '' && (localFolders.has(folderOf(path)) || isLocal(folderOf(path)));
  const isRead = (path: string) => READ_BY_INSTALLS.test(relativeTo(root.folder, path));
  const paths = [
    ...named.filter((path) => files.has(path)),
    ...files.below(root.folder).filter(isRead),
    ...(localFolders.size > 0 ? files.below('').filter(isLocal) : []),
  ];
  return [...new Set(paths)].sort();
}

function localDependencies(files: SourceFiles, pkg: Package): string[] {
  return [...pkg.needs].flatMap(([name, range]) => {
    const target = /^(?:file:|link:|portal:|(?=\.\.?\/))(.+)/.exec(range)?.[1];
    if (!target) return [];
    const path = within(pkg.folder, target);
    if (!posix.isAbsolute(target) && (files.has(path) || files.hasFolder(path))) return [path];
    const reason = `${name} is at ${target}, which was not uploaded. Publish a folder that holds both, and set "root" in shiponce.json`;
    throw invalid(within(pkg.folder, 'package.json'), reason);
  });
}

const hasModules = (files: SourceFiles, folder: string) => files.hasFolder(within(folder, 'node_modules'));
export const keyOf = (inputs: unknown) => sha256(JSON.stringify(inputs));
