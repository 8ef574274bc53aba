import type { RuntimeName } from '../contract/release.js';
import { ShiponceError } from '../errors/error.js';
import type { Service } from '../releases/service.js';
import { procfileCommands } from './formats/procfile.js';
import { leaveOutDevelopmentTools } from './languages/development-tools.js';
import type { FolderPlan } from './languages/language.js';
import type { PlannedService } from './plan.js';
import { planWithHosts } from './plan-with-hosts.js';
import { conflictsIn, readSettings, SETTINGS_FILE, type ServiceSettings, type Services } from './settings.js';
import { invalid, isIn, type SourceFiles, shown, within } from './source-files.js';

const DEFAULT_TIMEOUT_SECONDS = 3600;

/** A service before it is known what its build can do without. */
export interface Draft {
  service: Omit<PlannedService, 'omit'>;
  plan: FolderPlan;
  notes: string[];
}

interface Entry {
  name: string;
  type: Service['type'];
  root: string;
  settings: ServiceSettings;
}

/** Plans each service from its settings and its folder, whether shiponce.json gave it or a layout did. */
export async function planServices(files: SourceFiles, services: Services, runtime: RuntimeName): Promise<Draft[]> {
  const entries: Entry[] = [];
  for (const [name, written] of Object.entries(services)) entries.push(await entryOf(files, name, written));
  refuseSharedPaths(entries);

  const drafts: Draft[] = [];
  // Web services go first, so that a Procfile's release command belongs to one of them if there is any.
  for (const entry of entries.toSorted((a, b) => Number(a.type !== 'web') - Number(b.type !== 'web'))) {
    try {
      drafts.push(await draftOf(files, entry, entries, drafts, runtime));
    } catch (error) {
      if (entries.length === 1 || !(error instanceof ShiponceError)) throw error;
      throw new ShiponceError(error.code, `Service ${entry.name}: ${error.message}`);
    }
  }
  if (runtime !== 'process') await leaveOutDevelopmentTools(files, drafts);
  return entries.flatMap(({ name }) => drafts.filter(({ service }) => service.name === name));
}

/** The real path of a folder that `root` names. */
export function rootOf(files: SourceFiles, { root = '' }: ServiceSettings): string {
  if (!files.hasFolder(root)) throw invalid(SETTINGS_FILE, `"root" is ${root}, and no such folder was uploaded`);
  return files.real(root);
}

export const typeOf = ({ schedule, type = 'web' }: ServiceSettings) => (schedule ? 'schedule' : type);

/** A service's settings, with those of a shiponce.json in its folder beneath them. */
export async function settingsOf(files: SourceFiles, written: ServiceSettings): Promise<ServiceSettings> {
  const root = rootOf(files, written);
  if (root === '') return written;
  const path = within(root, SETTINGS_FILE);
  const { own, services } = await readSettings(files, root);
  if (services)
    throw invalid(path, `"services" belongs in the ${SETTINGS_FILE} at the top. Move it, or publish ${root}/ itself`);
  // A worker that shares a folder takes the folder's build, but not its server's command, release command or volume.
  const { install, build, packages, dockerfile } = own;
  const isOther = (written.type || written.schedule) && typeOf(written) !== typeOf(own);
  const settings = { ...(isOther ? { install, build, packages, dockerfile } : own), ...written };
  const [conflict] = conflictsIn({ ...settings, root: undefined });
  if (conflict) throw invalid(path, `together with the settings at the top, ${conflict}`);
  return settings;
}

async function entryOf(files: SourceFiles, name: string, written: ServiceSettings): Promise<Entry> {
  const settings = await settingsOf(files, written);
  return { name, type: typeOf(settings), root: rootOf(files, written), settings };
}

function refuseSharedPaths(entries: Entry[]): void {
  const owners = new Map<string, string>();
  for (const { name, settings } of entries.filter(({ type }) => type === 'web')) {
    for (const path of new Set([settings.path ?? '/', ...(settings.morePaths ?? [])])) {
      const owner = owners.get(path);
      if (owner) {
        const advice = 'Give one of them another "path", such as "/api", or a "type" of "worker" or "private"';
        throw invalid(SETTINGS_FILE, `the services ${owner} and ${name} both answer ${path}. ${advice}`);
      }
      owners.set(path, name);
    }
  }
}

async function draftOf(files: SourceFiles, entry: Entry, all: Entry[], done: Draft[], runtime: RuntimeName) {
  const { name, type, root } = entry;
  const neighbours = all.filter((other) => other !== entry && other.root === root && !other.settings.image);
  const servers = done.filter(
    ({ service }) => service.root === root && !service.site && service.recipe.type !== 'image',
  );
  const hasOtherServer = neighbours.some((other) => other.type === 'web' && other.settings.start);
  const hasOtherSite = neighbours.some((other) => other.type === 'web' && !other.settings.start) && type === 'web';
  const procfile = await procfileCommands(files, root, entry.settings);
  const takesRelease = servers.length === 0 && !neighbours.some((other) => other.settings.release);
  const settings = {
    ...entry.settings,
    start: entry.settings.start ?? (type === 'web' && !hasOtherServer ? procfile.start : undefined),
    release: entry.settings.release ?? (takesRelease ? procfile.release : undefined),
  };

  const notes = settings.start === entry.settings.start ? [] : [`The start command is the Procfile's.`];
  const own = files.without(all.map((other) => other.root).filter((other) => other !== root && isIn(root, other)));
  const plan = await planWithHosts({ files, own, root, settings, hasOtherServer, hasOtherSite, runtime, notes }).catch(
    (error) => {
      throw type !== 'web' && error.code === 'nothing_to_publish' ? needsStart(entry) : error;
    },
  );
  if (type !== 'web' && !settings.start && !settings.image) {
    const repeats = servers.some((other) => other.plan.program === plan.program);
    if (plan.isSite || repeats) throw needsStart(entry);
  }
  const absolute = [settings.volume ?? []].flat().find((path) => path.startsWith('/'));
  if (runtime === 'process' && plan.recipe.type === 'steps' && absolute) {
    const advice = 'Use a relative path, such as "data"';
    throw invalid(SETTINGS_FILE, `the volume ${absolute} needs containers, and this server has none. ${advice}`);
  }
  notes.push(...unusedSettings(plan.isSite ? entry.settings : settings, plan, runtime));
  return { service: { name, type, root, ...placeOf(entry), ...runningOf(settings, plan) }, plan, notes };
}

const needsStart = ({ name, type, root }: Entry) =>
  invalid(
    SETTINGS_FILE,
    `${name} is a ${type === 'private' ? 'private service' : type}, and nothing in ${shown(root)} says what it runs. Give it a "start" command, such as "node worker.js"`,
  );

/** What leads to a service: its paths or its schedule. */
function placeOf({ type, settings }: Entry): Partial<Service> {
  const { path = '/', morePaths, stripPath, schedule: cron } = settings;
  const { timeZone = 'UTC', timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = settings;
  if (cron) return { schedule: { cron, timeZone, timeoutSeconds } };
  return type === 'web' ? { path, morePaths, stripPath } : {};
}

function runningOf(settings: ServiceSettings, plan: FolderPlan) {
  const { spa, publicFiles, port, healthPath, volume, replicas } = settings;
  const { recipe, start, releaseCommand, launcher, readsPort } = plan;
  if (plan.isSite) return { recipe, site: { spa, publicFiles } };
  return { recipe, start, releaseCommand, launcher, readsPort, port, healthPath, volume, replicas };
}

/** What the service asks for and will not get, none of which is reason to refuse it. */
function* unusedSettings(settings: ServiceSettings, { isSite }: FolderPlan, runtime: RuntimeName): Iterable<string> {
  if (isSite) {
    const unused = (['port', 'healthPath', 'release', 'volume', 'replicas'] as const).filter((key) => settings[key]);
    if (unused.length > 0) yield `Note: a static site has no use for ${unused.join(', ')}.`;
  } else if (runtime !== 'swarm' && (settings.replicas ?? 1) > 1) {
    yield 'Note: one copy of the app runs, since replicas need the swarm runtime.';
  }
}
