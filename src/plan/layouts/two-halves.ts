import { ShiponceError } from '../../errors/error.js';
import { shellWord } from '../../files/shell-word.js';
import { ONLY_SERVICE } from '../../releases/service.js';
import { planFolder } from '../languages/languages.js';
import { hasSite } from '../languages/node/app-kind.js';
import { readPackage } from '../languages/node/package-json.js';
import { listeningFile, typeScriptStartOf } from '../languages/node/server-signs.js';
import { settingsOf } from '../plan-services.js';
import { SETTINGS_FILE } from '../settings.js';
import { type SourceFiles, shown } from '../source-files.js';
import { describeHalves, joinHalves } from './front-and-back.js';
import type { Layout, Search } from './layout.js';
import { notRun, type Part, partAt, reasonOf, roleByName } from './parts.js';

/** Whether settings describe the folder as one app, which is then not taken apart. */
async function isPinned(files: SourceFiles, { settings }: Part): Promise<boolean> {
  return Object.keys(await settingsOf(files, settings)).some((key) => key !== 'root');
}

/** The layout of a folder that holds a front end and a back end. `top` is the folder without its parts. */
export async function asHalves(search: Search, whole: Part, top: Part, parts: Part[]): Promise<Layout | undefined> {
  const { files, envNames } = search;
  if (whole.plan?.recipe.type === 'dockerfile' || whole.plan?.recipe.type === 'image') return undefined;
  if (whole.refusal?.code === 'invalid_settings') return undefined;
  const own = await halvesAtTop(search, top, parts);
  // Beside an app at the top, a folder is its other half only by its name.
  const near = parts.filter((part) => !(own.front || own.back) || part.isMember || roleByName(part.root) === part.role);
  const front = own.front && !isLesser(own.front, near) ? own.front : theOne(near, 'front');
  const back = own.back ?? theOne(near, 'back');
  if (!front || !back) return undefined;

  const broken = [front, back].find(({ refusal }) => refusal);
  if (broken) {
    if (whole.plan && !whole.isGuess) return undefined;
    const message = `The ${broken.role} end in ${shown(broken.root)} cannot be run, so nothing was published. ${reasonOf(files, broken)}`;
    throw new ShiponceError(broken.refusal?.code ?? 'nothing_to_publish', message);
  }
  const halves = { front, back, whole };
  const joined = await joinHalves(files, halves, envNames);
  if (!joined) return undefined;
  const keepsRoot = !joined.isSplit && (joined.services[ONLY_SERVICE]?.root ?? '') === (whole.settings.root ?? '');
  if (!keepsRoot && (await isPinned(files, whole))) {
    const example = JSON.stringify({ services: joined.services });
    const advice = `To run both, move the settings into the services that they are for: ${example}`;
    const cause = `${SETTINGS_FILE} describes one service, but there is a front end in ${shown(front.root)} and a back end in ${shown(back.root)}.`;
    if (whole.refusal) throw new ShiponceError('invalid_settings', `${cause} ${advice}`);
    const warning = { code: 'part_not_run', message: `${cause} Only one of them is published. ${advice}` };
    return { services: { [ONLY_SERVICE]: whole.settings }, notes: [], warnings: [warning] };
  }
  const left = parts.filter((part) => part !== front && part !== back);
  return {
    services: joined.services,
    notes: [describeHalves(halves, joined)],
    warnings: [...joined.warnings, ...left.map((part) => notRun(files, part))],
  };
}

/** A plain page at the top, such as a placeholder, gives way to a front end that is built. */
const isLesser = ({ plan }: Part, parts: Part[]) =>
  plan?.recipe.type === 'files' && parts.some((part) => part.role === 'front' && part.plan?.recipe.type === 'steps');

/** The front end and the back end that the top folder itself holds. One package may hold both. */
async function halvesAtTop({ files, runtime }: Search, top: Part, parts: Part[]) {
  const { root } = top;
  const own = files.without(parts.map((part) => part.root));
  const pkg = await readPackage(files, root);
  const entry = pkg && (await listeningFile(own, pkg));
  const runs = top.plan && !top.plan.isSite;

  if (!pkg || (top.role === 'front' && runs) || !(await hasSite(own, pkg).catch(() => false))) {
    const leadsOn = pkg && !entry && parts.some(({ role }) => role === 'back');
    const isFront = top.role === 'front' || top.plan?.recipe.type === 'files';
    return { front: isFront ? top : undefined, back: top.role === 'back' && !leadsOn ? top : undefined };
  }

  // A site's package, whose start script may run a server that lies in it or in one of the parts.
  const { recipe, program } = top.plan ?? {};
  const isOtherLanguage = top.role === 'back' && recipe?.type === 'steps' && recipe.toolchain.name !== 'Node';
  if (runs && !isOtherLanguage && !entry && !parts.some(({ role }) => role === 'back')) return {};
  const site = await planFolder({ files, own, root, settings: {}, hasOtherServer: true, runtime, notes: [] });
  const front: Part = { root, settings: top.settings, role: 'front', plan: site };
  if (isOtherLanguage) {
    // With its start command set, the other service of this folder is known to be the site.
    const back = await partAt(files, { ...top.settings, start: program }, parts, runtime);
    return { front, back: { ...back, role: 'back' as const } };
  }
  if (!entry) {
    // With no other service in this folder, a start script would be taken for the site's own server.
    const output = site.recipe.type === 'steps' && site.recipe.outputs?.[0]?.slice(root ? root.length + 1 : 0);
    return { front: runs && output ? { ...front, settings: { ...top.settings, output } } : front };
  }
  const runsBoth = /\b(concurrently|npm-run-all|run-p|vite)\b/.test(top.plan?.program ?? '');
  const byEntry = /\.m?ts$/.test(entry) ? await typeScriptStartOf(own, pkg) : `node ${shellWord(entry)}`;
  const start = runs && !runsBoth ? top.plan?.start?.label?.replace(/ \(in [^)]*\)$/, '') : byEntry;
  if (start)
    return {
      front,
      back: { ...(await partAt(files, { ...top.settings, start }, parts, runtime)), role: 'back' as const },
    };
  return { front };
}

/** The only part with a role, or the only one that is also named for it. */
function theOne(parts: Part[], role: Part['role']): Part | undefined {
  const all = parts.filter((part) => part.role === role);
  const named = all.filter(({ root }) => roleByName(root) === role);
  return all.length === 1 ? all[0] : named.length === 1 ? named[0] : undefined;
}
