import type { Command } from '../contract/release.js';
import type { NodePlan } from '../runtimes/plan.js';
import type { AppKind } from './app-kind.js';
import { cachedInstall, customInstall, INSTALL_HOOKS } from './dependencies.js';
import { type Package, scriptOf } from './package-json.js';
import { choosePackageManager } from './package-manager.js';
import { Scripts, TOOLS } from './scripts.js';
import type { Settings } from './settings.js';
import { type SourceFiles, within } from './source-files.js';
import { membersNeededBy, workspaceOf } from './workspace.js';

const BUILD = ['prebuild', 'build', 'postbuild'];

/** The steps that install and build a package, and the means to make more commands that run in it. */
export async function planNode(files: SourceFiles, app: Package, kind: AppKind, settings: Settings, notes: string[]) {
  const workspace = await workspaceOf(files, app);
  const manager = await choosePackageManager(files, workspace.root);
  const scripts = new Scripts(workspace.root.folder, manager.env);
  const { framework } = kind;
  const libraries = membersNeededBy(app, workspace);
  const packages = [workspace.root, ...workspace.members];

  const build: Command[] = [];
  if (settings.build) build.push(scripts.command(app, settings.build, undefined, framework?.buildEnv));
  if (settings.build === undefined) {
    build.push(
      ...[...libraries, app]
        .filter((pkg) => scriptOf(pkg, 'build'))
        .flatMap((pkg) => scripts.named(pkg, BUILD, framework?.buildEnv)),
    );
    // Vite is among the tools of many a server and plain site that it does not build.
    const builtByFramework =
      framework && (framework.name !== 'Vite' || ('outputs' in kind && settings.output === undefined));
    if (builtByFramework && !scriptOf(app, 'build')) {
      build.push(scripts.command(app, framework.build, undefined, framework.buildEnv));
    }
  }

  const install = { files, workspace, manager, scripts, app, added: framework?.added };
  const callsManager = new RegExp(`\\b${manager.name}\\b`).test(JSON.stringify([app.json.scripts, settings]));
  const needsPackages = packages.some(({ needs }) => needs.size > 0) || workspace.members.length > 0;
  const onlyFiles = 'outputs' in kind && build.length === 0 && !kind.usesModules;
  let dependencies: NodePlan['dependencies'] = null;
  if (settings.install) dependencies = customInstall(install, settings.install);
  else if (settings.install !== false && !onlyFiles && (needsPackages || (callsManager && manager.name !== 'npm'))) {
    dependencies = cachedInstall(install);
    notes.push(`Installing with ${manager.name}, since ${manager.reason}.`);
  }

  if (settings.install === undefined && !onlyFiles && dependencies?.files !== null) {
    const hooked = new Map(
      [...libraries, ...(app.folder === workspace.root.folder ? packages.toReversed() : [app, workspace.root])].map(
        (pkg) => [pkg.folder, pkg],
      ),
    );
    build.unshift(...[...hooked.values()].flatMap((pkg) => installHooks(scripts, pkg)));
  }

  if (!('outputs' in kind)) return { plan: { type: 'node', dependencies, build } satisfies NodePlan, scripts };
  const outputs = [...new Set(kind.outputs.map((output) => within(app.folder, output)))].filter(
    (output) => !output.startsWith('..'),
  );
  if (dependencies && outputs.includes(app.folder) && !kind.usesModules) {
    build.push({ argv: ['rm', '-rf', 'node_modules', TOOLS], label: 'leave out node_modules', cwd: app.folder });
  }
  return { plan: { type: 'node', dependencies, build, outputs } satisfies NodePlan, scripts };
}

/** Leaves out the scripts that only set up git hooks or insist on a package manager, which fail outside a checkout. */
function installHooks(scripts: Scripts, pkg: Package): Command[] {
  const forCheckouts = /^(npx )?(-y )?(husky|lefthook|simple-git-hooks|only-allow|git config)\b[^&;|]*$/;
  return scripts.named(
    pkg,
    INSTALL_HOOKS.filter((name) => !forCheckouts.test(scriptOf(pkg, name) ?? '')),
  );
}
