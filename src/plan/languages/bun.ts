import { sha256 } from '../../files/hash-file.js';
import { shellWord } from '../../files/shell-word.js';
import { within } from '../source-files.js';
import type { Folder, Language } from './language.js';
import { node } from './node/node.js';
import { readPackage, scriptOf } from './node/package-json.js';
import { TOOLS } from './node/scripts.js';
import { firstOf, textIn } from './way.js';

const ENTRIES = ['', 'src/'].flatMap((folder) =>
  ['index', 'server', 'main', 'app'].flatMap((name) => ['ts', 'tsx', 'js'].map((type) => `${folder}${name}.${type}`)),
);
const SERVES = /\bBun\.serve\(|\bserve\b[^\n]{0,80}from ['"]bun['"]|\bnew Elysia\(/;

/** A server that runs on Bun is planned as a Node app, with Bun from the npm registry, where its makers publish it. */
export const bun: Language = {
  manifests: [],
  async plan(folder) {
    const { files, root, settings, hasOtherServer } = folder;
    if (settings.output !== undefined || (hasOtherServer && !settings.start)) return undefined;
    const pkg = await readPackage(files, root).catch(() => undefined);
    const written = settings.start ?? (pkg && scriptOf(pkg, 'start'));
    const entry = written ? undefined : await entryOf(folder, pkg?.needs.has('@types/bun') && pkg.needs.has('hono'));
    if (!entry && !/(^|[\s;&])bun +(run +)?(-\S+ +)*\S+\.[cm]?[jt]sx?\b/.test(written?.slice(0, 1000) ?? ''))
      return undefined;

    const notes: string[] = [];
    const start = entry ? `bun ${shellWord(entry)}` : settings.start;
    const plan = await node.plan({ ...folder, settings: { ...settings, start }, notes });
    if (plan?.recipe.type !== 'steps') return undefined;
    folder.notes.push(...(entry ? [`Running \`${start}\`, since it serves with Bun.`, ...notes.slice(1)] : notes));
    const { key = '', files: needed = [], steps = [] } = plan.recipe.dependencies ?? {};
    const common = { ...plan, role: entry ? ('back' as const) : plan.role };
    if (steps.some(({ label }) => label?.startsWith('fetch bun'))) return common;

    const script = `mkdir -p ${TOOLS}/bun ${TOOLS}/node_modules/.bin && echo {} >${TOOLS}/bun/package.json &&
npm install --prefix ${TOOLS}/bun --no-audit --no-fund --loglevel=error bun@1 &&
ln -sf ../../bun/node_modules/.bin/bun ${TOOLS}/node_modules/.bin/bun`;
    const fetch = { argv: ['sh', '-c', script], label: 'fetch bun@1', cwd: steps.at(-1)?.cwd ?? within(root) };
    const dependencies = { key: sha256(key + script), files: needed, steps: [...steps, fetch] };
    return { ...common, recipe: { ...plan.recipe, dependencies } };
  },
};

async function entryOf(folder: Folder, isHono: boolean | undefined): Promise<string | undefined> {
  for (const path of ENTRIES.filter((each) => firstOf(folder, [each]))) {
    const text = await textIn(folder, path);
    if (SERVES.test(text) || (isHono && /^export default\b/m.test(text) && !firstOf(folder, ['index.html'])))
      return path;
  }
  return undefined;
}
