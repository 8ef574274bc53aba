import { importedPackages } from '../mentions.js';
import type { Draft } from '../plan-services.js';
import { nameOf, type SourceFiles } from '../source-files.js';
import { readPackage } from './node/package-json.js';
import { scriptsReachedBy } from './node/reached-scripts.js';
import { scriptIn } from './node/scripts.js';

/** Nothing that serves visitors or migrates a database runs these. */
const CHECKERS =
  /^(@types\/|@(typescript-)?eslint\/|eslint|typescript-eslint$|prettier|@biomejs\/|jest|ts-jest$|@jest\/|vitest$|@vitest\/|mocha$|cypress$|@playwright\/test$|@testing-library\/|storybook$|@storybook\/|husky$|lint-staged$)/;
/** These load one another through their settings, so they go together or stay together. */
const BUNDLERS =
  /^(vite$|@vitejs\/|webpack|tailwindcss|@tailwindcss\/|postcss|autoprefixer$|sass$|react-scripts$|@angular\/cli$|@angular-devkit\/)/;
const RUNS_BUNDLER =
  /\b(vite|vinxi|webpack|tailwindcss|postcss|sass|ng|react-scripts|dev|build|preview)\b(?!\/)|\.sh\b/;
const CODE = /\.([cm]?[jt]sx?|vue|svelte|astro)$/;
const ONLY_FOR_TOOLS =
  /(^|\/)(node_modules|tests?|__tests__|e2e|cypress|\.storybook)\/|\.(test|spec|stories|d)\.\w+$|(^|\/)\.?(eslint|prettier|jest|vitest|playwright|cypress|vite|tailwind|postcss|webpack|setupTests)[\w.]*$/;

/** Removes the packages that only the unwanted ones lead to, whichever manager laid them out. */
const PRUNE = `
const fs = require('fs'), path = require('path');
const [manifests, unwanted, imported] = JSON.parse(process.argv[1]);
const read = (folder) => JSON.parse(new TextDecoder().decode(fs.readFileSync(path.join(folder, 'package.json'))));
const needs = (json) => Object.keys({ ...json.dependencies, ...json.optionalDependencies, ...json.peerDependencies });
function reach(found, from, name) {
  for (; from !== '/'; from = path.dirname(from)) {
    if (!fs.existsSync(path.join(from, 'node_modules', name, 'package.json'))) continue;
    const folder = fs.realpathSync(path.join(from, 'node_modules', name));
    if (!found.has(folder) && found.add(folder)) for (const next of needs(read(folder))) reach(found, folder, next);
    return;
  }
}
const kept = new Set(), spare = new Set();
for (const folder of manifests.map((each) => path.resolve(each, '..'))) {
  const json = read(folder);
  for (const name of [...needs(json), ...imported]) reach(kept, folder, name);
  for (const name of Object.keys(json.devDependencies ?? {})) reach(unwanted.includes(name) ? spare : kept, folder, name);
}
for (const folder of spare) {
  const holdsKept = [...kept].some((each) => each === folder || each.startsWith(folder + '/'));
  if (!holdsKept && folder.includes('/node_modules/')) fs.rmSync(folder, { recursive: true, force: true });
}`;

/**
 * Has Node servers leave their linters, test runners and bundlers out of the image that they run in. Every other
 * development dependency stays, since start scripts, release commands and schedules call the likes of tsx and prisma.
 */
export async function leaveOutDevelopmentTools(files: SourceFiles, drafts: Draft[]): Promise<void> {
  for (const { service } of drafts) {
    const { recipe, root } = service;
    if (recipe.type !== 'steps' || recipe.toolchain.name !== 'Node' || recipe.outputs) continue;
    const manifests = recipe.dependencies?.files?.filter((path) => nameOf(path) === 'package.json') ?? [];
    const pkg = await readPackage(files, root);
    const listed = Object.keys(pkg?.json.devDependencies ?? {});
    if (!pkg || manifests.length === 0 || !listed.some((name) => CHECKERS.test(name) || BUNDLERS.test(name))) continue;

    const sharing = drafts.filter((other) => other.service.root === root && !other.service.site);
    const folders = [root, ...sharing.flatMap(({ plan }) => plan.uses ?? [])];
    const paths = folders.flatMap((folder) => files.below(folder));
    const code = await files.code(paths.filter((path) => CODE.test(path) && !ONLY_FOR_TOOLS.test(path)));
    if (!code) continue;
    const texts = [...code.values()];
    const imported = [...new Set(texts.flatMap(importedPackages))].sort();
    const running = sharing.flatMap(({ service }) => [service.start, service.releaseCommand]);
    const commands = scriptsReachedBy(
      pkg,
      running.flatMap((command) => (command ? scriptIn(command) : [])),
    ).join('\n');
    const needsBundler =
      RUNS_BUNDLER.test(commands) ||
      imported.some((name) => BUNDLERS.test(name) || /vite/.test(name)) ||
      texts.some((text) => /(vite|webpack|tailwind)\.config|\bnext\(\{/.test(text));
    const words = new Set(commands.split(/[^\w-]+/));
    const unwanted = listed
      .filter((name) => CHECKERS.test(name) || (BUNDLERS.test(name) && !needsBundler))
      .filter(
        (name) =>
          !imported.includes(name) &&
          (name.startsWith('@types/') || !name.split(/[@/]/).some((part) => part && words.has(part))),
      )
      // ts-node checks types as it runs, and Next.js as it reads settings in TypeScript.
      .filter((name) => !name.startsWith('@types/') || !(pkg.needs.has('ts-node') || pkg.needs.has('next')));
    const argv = [
      'node',
      '-e',
      PRUNE,
      JSON.stringify([manifests, unwanted, imported.filter((name) => !pkg.needs.has(name))]),
    ];
    if (unwanted.length === 0 || argv.join().length > 100_000) continue;
    service.recipe = { ...recipe, run: { prune: [{ argv, cwd: '', label: 'leave out development tools' }] } };
  }
}
