import type { RuntimeName } from '../../contract/release.js';
import type { Warning } from '../../contract/warnings.js';
import { ShiponceError } from '../../errors/error.js';
import { procfileCommands } from '../formats/procfile.js';
import { dockerfileOf } from '../languages/dockerfile.js';
import type { FolderPlan } from '../languages/language.js';
import { MANIFESTS } from '../languages/languages.js';
import { readPackage, scriptOf } from '../languages/node/package-json.js';
import { serverPackageOf } from '../languages/node/server-signs.js';
import { workspaceOf } from '../languages/node/workspace.js';
import { serverFileIn } from '../languages/server-files.js';
import { settingsOf } from '../plan-services.js';
import { planWithHosts } from '../plan-with-hosts.js';
import { SETTINGS_FILE, type ServiceSettings } from '../settings.js';
import { folderOf, isIn, nameOf, relativeTo, type SourceFiles, shown, within } from '../source-files.js';

/** A folder that looks like an app, or like one half of an app. */
export interface Part {
  root: string;
  /** What shiponce.json would have to say about it. */
  settings: ServiceSettings;
  role?: 'front' | 'back';
  /** How it would be run, or why it cannot be. */
  plan?: FolderPlan;
  refusal?: ShiponceError;
  isMember?: boolean;
  /** Nothing in this folder says to run a server. Its plan runs a file that was found in one of its parts. */
  isGuess?: boolean;
}

export interface Halves {
  front: Part;
  back: Part;
  /** The folder that holds both, taken as one app. */
  whole: Part;
}

const FRONT_NAME = /(^|[-_.])(front-?end|front|client|web|webapp|ui)$/i;
const BACK_NAME = /(^|[-_.])(back-?end|back|server|api)$/i;
const NOT_A_PART =
  /(^|\/)(\..*|_.*|node_modules|vendor|examples?|samples?|demos?|tests?|e2e|fixtures|templates?|scripts|tools|dist|build|out|public|static|assets|mocks?|mock-server)(\/|$)/i;
const GROUPS = ['apps', 'packages', 'services'];
const OTHER_MANIFEST =
  /^(requirements\.txt|pyproject\.toml|Pipfile|Gemfile|Cargo\.toml|composer\.json|build\.gradle(\.kts)?|deno\.jsonc?|go\.mod|pom\.xml|(app|main|manage|server)\.py|index\.php|.+\.csproj)$/;
const LONE_SCRIPT = /^(app|main|server)\.py$/;
const COPY = /^COPY (?!--from).*\S/gim;
const MAX_PARTS = 50;

export const roleByName = (root: string) =>
  BACK_NAME.test(nameOf(root)) ? 'back' : FRONT_NAME.test(nameOf(root)) ? 'front' : undefined;

/** The apps in a folder's subfolders, in `apps/` and its like, and among its workspace's members. */
export async function partsBelow(files: SourceFiles, base: string, runtime: RuntimeName): Promise<Part[]> {
  const top = await readPackage(files, base).catch(() => undefined);
  const workspace = top && (await workspaceOf(files, top).catch(() => undefined));
  const members = workspace && workspace.root === top ? workspace.members : [];
  const needed = new Set(members.flatMap(({ needs }) => [...needs.keys()]));
  const roots = new Set(members.map(({ folder }) => folder));
  // Beside a site that is served as it is, a script with no list of packages is only withheld, and named for that.
  const isPlainSite = !top && files.has(within(base, 'index.html'));
  for (const path of files.below(base)) {
    const [folder, name] = [folderOf(path), nameOf(path)];
    const relative = relativeTo(base, folder);
    if (folder === base || !['', ...GROUPS].includes(folderOf(relative)) || NOT_A_PART.test(relative)) continue;
    const isPage = name === 'index.html' && roleByName(folder) === 'front';
    if (isPlainSite && LONE_SCRIPT.test(name)) continue;
    if (isPage || MANIFESTS.includes(name) || OTHER_MANIFEST.test(name)) roots.add(folder);
  }

  const parts: Part[] = [];
  const likeliestFirst = [...roots].sort().sort((a, b) => Number(!roleByName(a)) - Number(!roleByName(b)));
  for (const root of likeliestFirst) {
    const member = members.find(({ folder }) => folder === root);
    const isLibrary = member && needed.has(member.json.name ?? '');
    const hasStart = member && scriptOf(member, 'start');
    // A member that others depend on is a library, unless it is an API whose types a site imports.
    if (parts.length >= MAX_PARTS) break;
    if (isLibrary && !hasStart) {
      // With no way to start it, it is no half of the app, but it is still named in a warning.
      if (roleByName(root) === 'back' && serverPackageOf(member)) parts.push({ root, settings: { root } });
      continue;
    }
    const part = { ...(await nestedPart(files, base, root, runtime, Boolean(member))), isMember: Boolean(member) };
    const runs = part.plan && !part.plan.isSite;
    const isMemberApp =
      hasStart || (member && (part.plan?.recipe.type === 'files' || part.refusal?.code === 'invalid_settings'));
    if (isLibrary ? runs && part.plan?.role === 'back' : part.role || runs || isMemberApp) parts.push(part);
  }
  return parts;
}

async function nestedPart(
  files: SourceFiles,
  base: string,
  root: string,
  runtime: RuntimeName,
  isMember: boolean,
): Promise<Part> {
  const asItIs = await partAt(files, { root }, [], runtime);
  let part = asItIs;
  if (asItIs.plan?.recipe.type === 'dockerfile') {
    // A site's Dockerfile holds a proxy to hosts of its compose file, and a member's is built from the workspace's top.
    const bare = await partAt(files, { root, dockerfile: false }, [], runtime);
    const isBetter = bare.plan && bare.role && (bare.plan.isSite || isMember || runtime === 'process');
    const { dockerfile } = asItIs.plan.recipe;
    const fromTop = { root: base || undefined, dockerfile: relativeTo(base, dockerfile) };
    const copiesOwnFolder = (await files.text(dockerfile)).match(COPY)?.some((line) =>
      line
        .split(/\s(?:\.\/)?/)
        .slice(1, -1)
        .some((source) => isIn(relativeTo(base, root), source)),
    );
    const isFromTop =
      copiesOwnFolder && !files.hasFolder(within(root, nameOf(root))) && !files.has(within(base, 'index.html'));
    part = isBetter ? bare : { ...asItIs, role: bare.role, settings: isFromTop ? fromTop : asItIs.settings };
  }
  const named = roleByName(root);
  if (part.role || !named || (isMember && part.plan?.recipe.type === 'steps' && part.plan.isSite)) return part;
  if (part.plan) return { ...part, role: part.plan.isSite && named === 'back' ? undefined : named };
  const hasOther = files.below(root).some((path) => OTHER_MANIFEST.test(relativeTo(root, path)));
  return part.refusal?.code !== 'nothing_to_publish' || (hasOther && named === 'back')
    ? { ...part, role: named }
    : part;
}

/** What a folder is by itself, without the parts that lie inside it. */
export async function partAt(files: SourceFiles, written: ServiceSettings, inside: Part[], runtime: RuntimeName) {
  const root = files.real(written.root ?? '');
  const own = files.without(inside.map((part) => part.root).filter((other) => other !== root && isIn(root, other)));
  const part: Part = { root, settings: written };
  try {
    const given = await settingsOf(files, written);
    const settings = { ...given, start: given.start ?? (await procfileCommands(files, root, given)).start };
    part.plan = await planWithHosts({ files, own, root, settings, runtime, notes: [] });
    part.role = part.plan.role;
  } catch (error) {
    if (!(error instanceof ShiponceError)) throw error;
    part.refusal = error;
    const pkg = await readPackage(files, root).catch(() => undefined);
    if ((pkg && serverPackageOf(pkg)) || serverFileIn(own, root, undefined)) part.role = 'back';
  }
  return part;
}

export const hasDockerfile = (files: SourceFiles, root: string) => dockerfileOf(files, root, {}) !== undefined;

/** Why a part cannot be run, as the end of a sentence. */
export function reasonOf(files: SourceFiles, { root, refusal }: Part): string {
  const other = files.below(root).find((path) => OTHER_MANIFEST.test(relativeTo(root, path)));
  if (!other || refusal?.code !== 'nothing_to_publish' || files.has(within(root, 'package.json')))
    return refusal?.message ?? '';
  return `Nothing beside ${other} says how to start it. Add a Procfile or a Dockerfile to ${root ? `${root}/` : 'its folder'}.`;
}

export function notRun(files: SourceFiles, part: Part): Warning {
  const what = part.role ? `a ${part.role} end` : 'an app';
  const next = part.refusal
    ? reasonOf(files, part)
    : `To publish it too, list it under "services" in ${SETTINGS_FILE}, with "root": "${part.root}" and a "path" or a "type".`;
  return { code: 'part_not_run', message: `${shown(part.root)} holds ${what} that is not published. ${next}` };
}
