import { sha256 } from '../../files/hash-file.js';
import type { StepsPlan } from '../recipe.js';
import { shown, within } from '../source-files.js';
import type { Folder, FolderPlan } from './language.js';
import { node } from './node/node.js';
import { readPackage, scriptOf } from './node/package-json.js';

const RUNS_NODE = /(^|[\s;&|(])(node|npm|npx|yarn|pnpm|bun|tsx)(\s|$)/;
const ENTERS = /(?:\bcd|--prefix|--cwd|--dir)[ =]+['"]?([\w./@-]+)/g;

/** Whether a build command does nothing but run package scripts. */
export const onlyRunsNode = (command: string) =>
  RUNS_NODE.test(command) && command.split(/&&|;/).every((part) => /^[\s(]*cd\s/.test(part) || RUNS_NODE.test(part));

/** How much of a folder that may be of another language is Node's: all, a site that is built there, or nothing. */
export async function nodeClaimOn(folder: Folder, other: { commands: RegExp; outranksNode?: string[] }) {
  const { own, root, settings, hasOtherServer } = folder;
  const hasPackage = own.has(within(root, 'package.json'));
  if (settings.output !== undefined) {
    return !hasPackage && settings.build && other.commands.test(settings.build) ? undefined : 'all';
  }
  if (settings.start) {
    return RUNS_NODE.test(settings.start) || (hasPackage && !other.commands.test(settings.start)) ? 'all' : undefined;
  }
  const plan = await node.plan({ ...folder, notes: [] }).catch(() => undefined);
  if (!plan) return undefined;
  if (hasOtherServer) return 'all';
  if (plan.isSite) return 'site';
  return plan.role || !other.outranksNode?.some((name) => own.has(within(root, name))) ? 'all' : undefined;
}

/** Adds the Node installs that a server's build needs for its pages: of its own package.json, and of those it enters. */
export async function withNodeAssets(folder: Folder, plan: FolderPlan): Promise<FolderPlan> {
  const { files, root, settings, notes } = folder;
  const { recipe } = plan;
  if (recipe.type !== 'steps') return plan;
  const written = settings.build || '';
  const pkg = await readPackage(files, root).catch(() => undefined);
  const buildsOwn = settings.build === undefined && pkg && scriptOf(pkg, 'build') && !folder.hasOtherSite;
  const entered = Array.from(written.matchAll(ENTERS), ([, path = '']) => within(root, path));
  if (!buildsOwn && !RUNS_NODE.test(written)) return plan;

  let merged = recipe;
  for (const each of new Set(entered.length > 0 ? entered : [root])) {
    if (!files.has(within(each, 'package.json'))) continue;
    const asked = { start: 'true', build: buildsOwn ? undefined : (false as const) };
    const assets = (await node.plan({ ...folder, own: files, root: each, settings: asked, notes: [] }))?.recipe;
    if (assets?.type === 'steps') merged = after(assets, merged);
    notes.push(`Node builds the pages in ${shown(each)}.`);
  }
  const { toolchain } = recipe;
  const build = { ...toolchain.build, packages: [...(toolchain.build.packages ?? []), 'nodejs', 'npm'] };
  return { ...plan, recipe: { ...merged, toolchain: { ...toolchain, build } } };
}

function after(first: StepsPlan, main: StepsPlan): StepsPlan {
  const installs = [main.dependencies, first.dependencies].filter((each) => each !== null);
  const whole = installs.some(({ files }) => files === null);
  const dependencies = {
    key: sha256(installs.map(({ key }) => key).join()),
    files: whole ? null : [...new Set(installs.flatMap(({ files }) => files ?? []))],
    steps: installs.flatMap(({ steps }) => steps),
  };
  // A cached install rewrites package.json, and so needs the source to be laid over it afterwards.
  if (whole && first.dependencies?.files) {
    const build = [...(main.dependencies?.steps ?? []), ...first.build, ...main.build];
    return { ...main, dependencies: first.dependencies, build };
  }
  return {
    ...main,
    caches: [...(main.caches ?? []), ...(first.caches ?? [])],
    dependencies: installs.length > 0 ? dependencies : null,
    build: [...first.build, ...main.build],
  };
}
