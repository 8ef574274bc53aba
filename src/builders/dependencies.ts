import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import type { Command } from '../contract/release.js';
import type { NodePlan } from '../runtimes/plan.js';
import type { Package } from './package-json.js';
import { LOCKFILES, type PackageManager } from './package-manager.js';
import { type Scripts, TOOLS } from './scripts.js';
import { quote } from './shell.js';
import { invalid, type SourceFiles, within } from './source-files.js';
import type { Workspace } from './workspace.js';

/** The app's own install scripts. They need its source, so they run with the build and the install stays cacheable. */
export const INSTALL_HOOKS = ['preinstall', 'install', 'postinstall', 'prepare'];

const SETTINGS = ['package.json', '.npmrc', '.yarnrc', '.pnpmfile.cjs', 'bunfig.toml', ...LOCKFILES.keys()];
/** What package managers, and the install scripts of common packages, read. */
const READ_BY_INSTALLS = /^(patches|\.yarn\/(patches|plugins|cache))\/|^(prisma\/.*|schema)\.prisma$/;
/** Left out of package.json while installing: they would run too early, or refuse this Node or package manager. */
const SET_ASIDE = ['scripts', 'engines', 'devEngines', 'packageManager'];

const EDIT_PACKAGES = `
const fs = require('fs');
for (const [path, added] of JSON.parse(process.argv[1])) {
  const json = JSON.parse(new TextDecoder().decode(fs.readFileSync(path)));
  for (const field of ${JSON.stringify(SET_ASIDE)}) delete json[field];
  if (added) json.devDependencies = { ...json.devDependencies, ...added };
  fs.writeFileSync(path, JSON.stringify(json, null, 2));
}`;

export interface Install {
  files: SourceFiles;
  workspace: Workspace;
  manager: PackageManager;
  scripts: Scripts;
  app: Package;
  /** Packages that the build needs beyond the app's own. */
  added?: Record<string, string>;
}

/** The package manager's own install, on just the files that it depends on. */
export function cachedInstall(install: Install): NonNullable<NodePlan['dependencies']> {
  const { files, workspace, manager, scripts, app, added } = install;
  const packages = [workspace.root, ...workspace.members];
  const edits = packages.map(({ folder }) => [
    within(folder, 'package.json'),
    folder === app.folder ? added : undefined,
  ]);
  const steps: Command[] = [
    { argv: ['node', '-e', EDIT_PACKAGES, JSON.stringify(edits)], label: 'prepare the install', cwd: '' },
    ...fetchManager(install),
    // pnpm leaves build tools out under NODE_ENV=production, and its flag against that differs between versions.
    scripts.command(
      { ...workspace.root, json: { scripts: {} } },
      `unset NODE_ENV\n${manager.install}`,
      manager.install,
    ),
  ];
  const needed = [
    ...new Set([...managerFiles(files, workspace.root), ...packages.flatMap((pkg) => filesOf(files, pkg))]),
  ].sort();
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

/** An install that may read any of the source, and so is good for this source alone. */
export function customInstall(install: Install, command: string): NonNullable<NodePlan['dependencies']> {
  const steps = [
    ...fetchManager(install),
    install.scripts.command(install.workspace.root, `unset NODE_ENV\n${command}`, command),
  ];
  return { key: keyOf([steps, install.files.digest]), files: null, steps };
}

function fetchManager({ manager, workspace }: Install): Command[] {
  if (manager.packages.length === 0) return [];
  const flags = `--prefix ${TOOLS} --engine-strict --no-save --no-audit --no-fund --loglevel=error`;
  const tries = manager.packages.map((name) => `npm install ${flags} ${quote(name)}`);
  const script = `mkdir -p ${TOOLS} && echo {} >${TOOLS}/package.json && { ${tries.join(' || ')}; }`;
  return [{ argv: ['sh', '-c', script], label: `fetch ${manager.packages.join(' or ')}`, cwd: workspace.root.folder }];
}

function managerFiles(files: SourceFiles, { folder }: Package): string[] {
  return [
    ...SETTINGS.map((name) => within(folder, name)).filter((path) => files.has(path)),
    ...files.below(folder).filter((path) => READ_BY_INSTALLS.test(folder ? path.slice(folder.length + 1) : path)),
  ];
}

/** A package's manifest, the programs that get linked, and the folders and tarballs that it depends on. */
function filesOf(files: SourceFiles, pkg: Package): string[] {
  const { bin = {} } = pkg.json;
  const own = ['package.json', ...(typeof bin === 'string' ? [bin] : Object.values(bin))];
  const local = [...pkg.needs].flatMap(([name, range]) => {
    const target = /^(?:file:|link:|portal:|(?=\.\.?\/))(.+)/.exec(range)?.[1];
    if (!target) return [];
    const path = within(pkg.folder, target);
    const found = posix.isAbsolute(target) ? [] : files.has(path) ? [path] : files.below(path);
    if (found.length > 0) return found;
    const reason = `${name} is at ${target}, which was not uploaded. Publish a folder that holds both, and set "root" in shiponce.json`;
    throw invalid(within(pkg.folder, 'package.json'), reason);
  });
  return [...own.map((name) => within(pkg.folder, name)).filter((path) => files.has(path)), ...local];
}

const hasModules = (files: SourceFiles, folder: string) => files.hasFolder(within(folder, 'node_modules'));
const keyOf = (inputs: unknown) => createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
