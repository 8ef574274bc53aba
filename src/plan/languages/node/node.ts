import { SETTINGS_FILE } from '../../settings.js';
import { invalid, within } from '../../source-files.js';
import type { Language } from '../language.js';
import { hasSite, kindOf, lastCommandOf } from './app-kind.js';
import type { Framework } from './frameworks.js';
import { nodeRecipe } from './node-recipe.js';
import { emptyPackage, readPackage } from './package-json.js';
import { listeningFile, readsPort, serverPackageOf } from './server-signs.js';
import { membersNeededBy } from './workspace.js';

const labelOf = ({ start, framework }: { start: string; framework?: Framework }) =>
  (start === framework?.start && framework.startLabel) || start;

export const node: Language = {
  manifests: ['package.json'],
  async plan(folder) {
    const { files, own, root, settings, notes } = folder;
    const pkg = (await readPackage(files, root)) ?? emptyPackage(root);
    const kind = await kindOf(folder, pkg);
    if (!kind) return undefined;
    notes.push(
      'start' in kind
        ? `Running \`${labelOf(kind)}\`, since ${kind.reason}.`
        : `Serving a static site, since ${kind.reason}.`,
    );
    const { plan: recipe, scripts, workspace, reached } = await nodeRecipe(files, pkg, kind, settings, notes);
    const common = { recipe, commands: reached, uses: membersNeededBy(pkg, workspace).map((member) => member.folder) };

    if ('start' in kind) {
      const { start: rendersPages, startEnv } = kind.framework ?? {};
      const listens = serverPackageOf(pkg) || (await listeningFile(own, pkg));
      const program = lastCommandOf(pkg, kind.start);
      return {
        ...common,
        role: rendersPages ? 'front' : listens ? 'back' : undefined,
        program,
        start: scripts.start(pkg, kind.start, startEnv, labelOf(kind)),
        releaseCommand: settings.release
          ? scripts.command(pkg, settings.release, undefined, { NODE_ENV: 'production' })
          : undefined,
        launcher: scripts.launcher(pkg, startEnv),
        readsPort: rendersPages && program.startsWith(rendersPages) ? true : await readsPort(own, root),
      };
    }

    const hasPage = ['', 'src', 'public'].some((each) => own.has(within(root, each, 'index.html')));
    const role = hasPage || (await hasSite(own, pkg).catch(() => false)) ? 'front' : undefined;
    if (recipe.dependencies || recipe.build.length > 0) return { ...common, isSite: true, role };
    const site = recipe.outputs?.find((output) => files.hasFolder(output));
    if (site === undefined) {
      throw invalid(
        settings.output === undefined ? within(root, 'package.json') : SETTINGS_FILE,
        `the site is in ${kind.outputs[0]}/, which was not uploaded and which no build makes. Is it git-ignored? Add a build script, or publish that folder itself`,
      );
    }
    return { recipe: { type: 'files', folder: files.real(site) }, isSite: true, role };
  },
};
