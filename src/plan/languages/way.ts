import type { Command } from '../../contract/release.js';
import { sha256 } from '../../files/hash-file.js';
import type { Dependencies, StepsPlan, Toolchain } from '../recipe.js';
import { within } from '../source-files.js';
import type { Folder, FolderPlan, Language } from './language.js';
import { inForeground } from './node/foreground.js';
import { emptyPackage } from './node/package-json.js';
import { nodeClaimOn, onlyRunsNode, withNodeAssets } from './with-node.js';

/** A shell script. One that is long or of no interest to the app's author has a label for the log. */
export type Step = string | { label: string; script: string };

/** How one folder is built and run. Paths and commands are relative to it, and its settings are laid over this. */
export interface Way {
  toolchain: Toolchain;
  /** Folders that every command finds programs in. */
  bins?: string[];
  /** A line of shell that comes before every command. */
  setup?: string;
  /** A line of shell that comes before the commands that run the app. `HOST` and `PORT` are set if it is to listen. */
  runSetup?: string;
  /** Defaults, beneath the project's own variables. */
  env?: Record<string, string>;
  packages?: string[];
  caches?: string[];
  /** `files` are all that it reads, or null for the whole source. The `install` setting replaces only `steps`. */
  install?: { files: string[] | null; before?: Step[]; steps: Step[]; after?: Step[] };
  /** The `build` setting replaces this. */
  build?: Step[];
  /** What follows any build. */
  finish?: Step[];
  /** Unset if nothing says what to run. */
  start?: { command: string; reason: string };
  /** Changes a start or release command, whoever wrote it. */
  adapt?(command: string, purpose: 'start' | 'release'): string;
  release?: string;
  /** True for a web server, false for a program that surely is none. */
  listens?: boolean;
  /** Folders that hold its code, where it may share its own with a site. */
  uses?: string[];
}

export interface Dialect {
  manifests: string[];
  /** Matches a command that needs this language. */
  commands: RegExp;
  /** Files that make a folder this language's even beside a package.json that has a start script. */
  outranksNode?: string[];
  /** Whether the folder may be of this language, from its files' names alone. */
  applies(folder: Folder): boolean;
  wayOf(folder: Folder): Promise<Way | undefined>;
}

/** Makes a language of what is particular to it. */
export function language(dialect: Dialect): Language {
  return {
    manifests: dialect.manifests,
    async plan(folder) {
      if (!dialect.applies(folder)) return undefined;
      const claim = await nodeClaimOn(folder, dialect);
      if (claim === 'all') return undefined;
      const notes: string[] = [];
      // A folder that is a site stays one, unless it plainly holds a server too.
      const way = await dialect.wayOf({ ...folder, notes }).catch((error) => {
        if (claim !== 'site') throw error;
      });
      const { start, output } = folder.settings;
      if (!way || (claim === 'site' && !way.listens) || !(way.start || start || output !== undefined)) return undefined;
      folder.notes.push(...notes);
      return withNodeAssets(folder, planOf(folder, way));
    },
  };
}

function planOf(folder: Folder, way: Way): FolderPlan {
  const { root, settings, notes } = folder;
  const { toolchain, packages, caches, adapt = (command) => command } = way;
  const keepsBuild = settings.build === undefined || (settings.build && onlyRunsNode(settings.build));
  const steps = [...(settings.build ? [settings.build] : []), ...((keepsBuild && way.build) || [])];
  const recipe: StepsPlan = {
    type: 'steps',
    toolchain,
    packages,
    caches,
    dependencies: dependenciesOf(folder, way),
    build: [...steps, ...(way.finish ?? [])].map((step) => commandOf(root, way, step)),
  };
  const written = [settings.install, settings.build].filter((each) => typeof each === 'string');
  if (settings.output !== undefined) {
    notes.push(`Serving a static site that is built with ${toolchain.name}, since shiponce.json sets "output".`);
    return { recipe: { ...recipe, outputs: [within(root, settings.output)] }, isSite: true, commands: written };
  }

  const { command: start, reason } =
    settings.start || !way.start ? { command: settings.start ?? '', reason: 'its start command is set' } : way.start;
  const release = settings.release ?? way.release;
  const running = (script: string, label: string) => commandOf(root, way, { script, label }, way.runSetup);
  const launcher = running('exec "$@"', '');
  notes.push(`Running \`${start}\` with ${toolchain.name}, since ${reason}.`);
  return {
    recipe,
    role: way.listens ? 'back' : undefined,
    isWorker: way.listens === false && !settings.start,
    program: start,
    commands: [...written, start, ...(release ? [release] : [])],
    uses: way.uses?.map((path) => within(root, path)),
    start: running(inForeground(adapt(start, 'start'), emptyPackage(root)), start),
    releaseCommand: release ? running(adapt(release, 'release'), release) : undefined,
    launcher: { argv: [...launcher.argv, 'sh'], cwd: root, env: launcher.env },
  };
}

function dependenciesOf({ files, root, settings }: Folder, way: Way): Dependencies | null {
  const { install: own } = settings;
  const { files: read = [], before = [], steps: usual = [], after = [] } = way.install ?? {};
  const steps = [...before, ...(own === undefined ? usual : own ? [own] : []), ...after].map((step) =>
    commandOf(root, way, step),
  );
  if (steps.length === 0) return null;
  const paths = read?.map((path) => within(root, path)).filter((path) => files.has(path));
  const needed = own || !paths || paths.some((path) => files.real(path) !== path) ? null : [...new Set(paths)].sort();
  const contents = needed?.map((path) => [path, files.manifest.get(path)]);
  return { key: sha256(JSON.stringify([steps, contents])), files: needed, steps };
}

function commandOf(root: string, { bins = [], setup, env }: Way, step: Step, more?: string): Command {
  const { script, label } = typeof step === 'string' ? { script: step, label: step } : step;
  const path = [...bins.map((bin) => `$PWD/${bin}`), '$PATH'].join(':');
  const first = [`export PATH="${path}"`, setup, more].filter(Boolean).join('; ');
  return { argv: ['sh', '-c', `${first}\n${script}`], label: root ? `${label} (in ${root})` : label, cwd: root, env };
}

/** A script that writes a text to a file. The text must have no line that is just `END_OF_FILE`. */
export const writing = (path: string, text: string) => `cat >${path} <<'END_OF_FILE'\n${text.trim()}\nEND_OF_FILE`;

/** The first of these files that a folder has. */
export const firstOf = ({ own, root }: Folder, names: string[]) => names.find((name) => own.has(within(root, name)));

/** The start of a file of a folder. Empty if it is missing. */
export const textIn = ({ own, root }: Folder, name: string) => own.text(within(root, name));
