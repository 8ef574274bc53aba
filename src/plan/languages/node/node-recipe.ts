import type { Command } from '../../../contract/release.js';
import type { StepsPlan } from '../../recipe.js';
import type { ServiceSettings as Settings } from '../../settings.js';
import { isIn, type SourceFiles, shown, within } from '../../source-files.js';
import { nodeToolchain } from '../toolchains.js';
import type { AppKind } from './app-kind.js';
import { cachedInstall, customInstall, type Install, keyOf, restoreRunBits } from './dependencies.js';
import { enteredPackages, refuseEndlessBuild } from './entered-packages.js';
import { frameworkOf } from './frameworks.js';
import { wantedNode } from './node-version.js';
import { type Package, scriptOf } from './package-json.js';
import { choosePackageManager, managersCalledBy } from './package-manager.js';
import { scriptsReachedBy } from './reached-scripts.js';
import { Scripts, scriptIn, TOOLS } from './scripts.js';
import { membersNeededBy, type Workspace, workspaceOf } from './workspace.js';

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];
/** These only set up git hooks or insist on a package manager, and fail outside a developer's checkout. */
const FOR_CHECKOUTS = /^(npx )?(-y )?(husky|lefthook|simple-git-hooks|only-allow|git config)\b[^&;|]*$/;

/** The steps that install and build a package, and the means to make more commands that run in it. */
export async function nodeRecipe(files: SourceFiles, app: Package, kind: AppKind, settings: Settings, notes: string[]) {
  const runs = 'start' in kind ? [kind.start, settings.release ?? ''] : [];
  const given = [...runs, settings.install || '', settings.build ?? 'npm run build'].filter((each) => each !== false);
  const install = await installOf(files, app, given, kind.framework?.added);
  const { workspace, manager, scripts } = install;
  const site = 'outputs' in kind ? kind : undefined;

  if (settings.build === undefined) refuseEndlessBuild(files, app);
  const build = buildSteps(install, kind, settings);
  let dependencies: StepsPlan['dependencies'] = null;
  if (settings.install) dependencies = customInstall(install, settings.install);
  else if (settings.install !== false && (!site || site.usesModules || build.length > 0)) {
    if (needsInstall(install)) {
      dependencies = cachedInstall(install);
      notes.push(`Installing with ${manager.name}, since ${manager.reason}.`);
    }
    if (dependencies?.files !== null) build.unshift(...restoreRunBits(install), ...installScripts(install));
  }

  const ownSteps = [...build, ...(dependencies?.steps ?? [])].filter(({ cwd }) => cwd === app.folder);
  const commands = ownSteps.flatMap(scriptIn);
  const reached = scriptsReachedBy(app, [...commands, ...runs]);
  const entered = await enteredPackages(files, app, reached);
  for (const { pkg, isInstalled } of entered) {
    if (isInstalled || settings.install !== undefined || isInstalledWith(workspace, pkg)) continue;
    const other = await installOf(files, pkg, ['npm run build']);
    const more = cachedInstall(other);
    notes.push(`Installing ${shown(pkg.folder)} too, since a command runs there.`);
    if (!more.files || dependencies?.files === null)
      build.unshift(...customInstall(other, other.manager.install).steps);
    else {
      const { key = '', files = [], steps = [] } = dependencies ?? {};
      const needed = [...new Set([...(files ?? []), ...more.files])];
      dependencies = { key: keyOf([key, more.key]), files: needed, steps: [...steps, ...more.steps] };
      build.unshift(...restoreRunBits(other), ...installScripts(other));
    }
  }

  const plan: StepsPlan = {
    type: 'steps',
    toolchain: nodeToolchain(await wantedNode(files, app.folder, notes)),
    dependencies,
    build,
  };
  if (site) {
    const outputs = new Set(site.outputs.map((output) => within(app.folder, output)));
    for (const { pkg } of settings.output === undefined && !kind.framework ? entered : []) {
      const framework = await frameworkOf(files, pkg).catch(() => undefined);
      for (const output of framework?.outputs ?? ['dist', 'build']) outputs.add(within(pkg.folder, output));
    }
    plan.outputs = [...outputs].filter((output) => !output.startsWith('..'));
    if (dependencies && outputs.has(app.folder) && !site.usesModules) {
      build.push({ argv: ['rm', '-rf', 'node_modules', TOOLS], label: 'leave out node_modules', cwd: app.folder });
    }
  }
  const elsewhere = build.filter(({ cwd }) => cwd !== app.folder).flatMap(scriptIn);
  return { plan, scripts, workspace, reached: [...reached, ...elsewhere] };
}

async function installOf(
  files: SourceFiles,
  app: Package,
  commands: string[],
  added?: Install['added'],
): Promise<Install> {
  const workspace = await workspaceOf(files, app);
  const manager = await choosePackageManager(files, workspace.root);
  const called = await managersCalledBy(files, workspace.root, scriptsReachedBy(app, commands));
  return { files, workspace, manager, called, scripts: new Scripts(workspace.root.folder, manager), app, added };
}

/** Whether the workspace's install gives a package all that it needs. Node also looks in the folders above. */
function isInstalledWith({ root, members }: Workspace, pkg: Package): boolean {
  if ([root, ...members].some(({ folder }) => folder === pkg.folder)) return true;
  return [...pkg.needs.keys()].every((name) => isIn(root.folder, pkg.folder) && root.needs.has(name));
}

function buildSteps({ workspace, scripts, app }: Install, kind: AppKind, settings: Settings): Command[] {
  const { framework } = kind;
  const env = framework?.buildEnv;
  if (settings.build !== undefined) return settings.build ? [scripts.command(app, settings.build, undefined, env)] : [];
  const run = (pkg: Package, name: string) =>
    scriptOf(pkg, name) ? scripts.named(pkg, [`pre${name}`, name, `post${name}`], env) : [];
  const own = framework?.script === false ? [] : run(app, framework?.script ?? 'build');
  const steps = [...membersNeededBy(app, workspace).flatMap((pkg) => run(pkg, 'build')), ...own];
  const builds = framework && (!framework.isTool || ('outputs' in kind && settings.output === undefined));
  return builds && own.length === 0 ? [...steps, scripts.command(app, framework.build, undefined, env)] : steps;
}

/** An app with no dependencies needs no install and no network, unless its commands call pnpm, yarn or bun. */
function needsInstall({ workspace: { root, members }, manager, called, app }: Install): boolean {
  if (root.needs.size > 0 || members.length > 0 || called.length > 0) return true;
  return manager.name !== 'npm' && JSON.stringify(app.json.scripts).includes('npm_execpath');
}

/** The source's own install scripts need the source. So they run with the build, and the install can be cached. */
function installScripts({ workspace, scripts, app }: Install): Command[] {
  const { root, members } = workspace;
  const packages = app.folder === root.folder ? [...members, root] : [...membersNeededBy(app, workspace), app, root];
  return packages.flatMap((pkg) =>
    scripts.named(
      pkg,
      INSTALL_SCRIPTS.filter((name) => !FOR_CHECKOUTS.test(scriptOf(pkg, name) ?? '')),
    ),
  );
}
