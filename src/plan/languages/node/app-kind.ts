import { ShiponceError } from '../../../errors/error.js';
import { shellWord } from '../../../files/shell-word.js';
import { type SourceFiles, within } from '../../source-files.js';
import type { Folder } from '../language.js';
import { serverFileIn } from '../server-files.js';
import { scriptRunBy } from './foreground.js';
import { type Framework, frameworkOf } from './frameworks.js';
import { type Package, scriptOf } from './package-json.js';
import { serverEntryOf, serverPackageOf, typeScriptStartOf } from './server-signs.js';

/** A server that `start` runs, or a site in one of `outputs`, which are relative to the app's folder. */
export type AppKind = { reason: string; framework?: Framework } & ({ start: string } | Site);

interface Site {
  outputs: string[];
  /** Its page loads files straight from `node_modules`. */
  usesModules?: boolean;
}

const PREFIX = String.raw`^(?:(?:npx|cross-env|-y|--yes|\w+=\S*) +)*`;
const DEV_SERVER = new RegExp(
  `${PREFIX}(vite|astro|parcel|eleventy|webpack-dev-server|next$|nux[ti]$|(next|nux[ti]|remix|react-router|vinxi|wrangler( pages)?) dev|remix vite:dev|expo (start|run:\\w+)|nux[ti] preview|` +
    String.raw`(react-scripts|craco|react-app-rewired|docusaurus) start|(ng|vue-cli-service|webpack|gatsby) (serve|develop))(\s|$)`,
);
const FILE_SERVER = new RegExp(
  String.raw`${PREFIX}(?:serve|http-server|live-server|lite-server|sirv)(?: +-s)?(?: +([\w.][\w./-]*))?(\s|$)`,
);
/** With these, the index.html at the top is an input of the build. */
const BUNDLERS = ['webpack', 'parcel', 'parcel-bundler'];
const USUAL_OUTPUTS = ['dist', 'build', 'out', '_site', 'public'];

/** Whether a package is a server or a site that is built, and how that is known. Undefined if it is neither. */
export async function kindOf(
  { own: files, settings, hasOtherServer }: Folder,
  pkg: Package,
): Promise<AppKind | undefined> {
  if (settings.output !== undefined) {
    const framework = await frameworkOf(files, pkg).catch(() => undefined);
    return { outputs: [settings.output], framework, reason: 'shiponce.json sets "output"' };
  }
  const framework = await frameworkOf(files, pkg);
  const builds = Boolean(settings.build ?? scriptOf(pkg, 'build'));
  const clues = { files, pkg, framework, builds, script: startScriptOf(pkg) };
  const site = hasOtherServer && !settings.start && (await hasSite(files, pkg)) && (await asSite(clues));
  if (site) return { ...site, framework };
  const kind = settings.start
    ? { start: settings.start, reason: 'its start command is set' }
    : ((await asServer(clues)) ?? (await asSite(clues)));
  if (!kind && pkg.needs.has('expo') && !files.has(within(pkg.folder, 'index.html'))) {
    throw new ShiponceError(
      'nothing_to_publish',
      'This Expo app is set up only for phones. To publish it for the web, run `npx expo install react-dom react-native-web @expo/metro-runtime`.',
    );
  }
  return kind && { ...kind, framework };
}

interface Clues {
  files: SourceFiles;
  pkg: Package;
  framework: Framework | undefined;
  builds: boolean;
  script: string | undefined;
}

async function asServer(clues: Clues): Promise<AppKind | undefined> {
  const { files, pkg, framework, builds, script } = clues;
  const exported = framework?.outputs && script?.startsWith('next start');
  if (script && !exported && !FILE_SERVER.test(script) && !DEV_SERVER.test(script)) {
    const name = pkg.needs.has('@nestjs/core') && scriptOf(pkg, 'start:prod') ? 'start:prod' : 'start';
    return { start: `npm run ${name}`, reason: `package.json has a "${name}" script` };
  }
  if (framework?.start) return { start: framework.start, reason: `it uses ${framework.name}` };
  const entry = script ? undefined : await serverEntryOf(files, pkg);
  if (entry) return { start: `node ${shellWord(entry)}`, reason: `${entry} listens for requests` };

  const server = serverPackageOf(pkg);
  if (!server || (framework && (!framework.isTool || hasPage(clues)))) return undefined;
  const { main } = pkg.json;
  if (main && builds) return { start: `node ${shellWord(main)}`, reason: `it uses ${server}, and "main" is ${main}` };
  const start = await typeScriptStartOf(files, pkg);
  if (start) return { start, reason: `it uses ${server}, and that file listens for requests` };
  throw new ShiponceError(
    'nothing_to_publish',
    `This looks like a server, as it depends on ${server}, but nothing says how to start it. Add a "start" script ` +
      'to package.json. If it is a static site, set "output" in shiponce.json to the folder to serve.',
  );
}

async function asSite(clues: Clues): Promise<AppKind | undefined> {
  const { files, pkg, framework, builds, script } = clues;
  const folder = FILE_SERVER.exec(script ?? '')?.[1];
  const served = folder ? [within(folder)] : [];
  if (framework?.outputs && (!framework.isTool || builds || hasPage(clues))) {
    return { outputs: [...framework.outputs, ...served], reason: `it uses ${framework.name}` };
  }
  const page = await files.text(within(pkg.folder, 'index.html'));
  const servable = page !== '' && !serverFileIn(files, pkg.folder, pkg.folder);
  const usesModules = pkg.needs.size > 0 && /["'/]node_modules\//.test(page);
  if (builds) {
    const inPlace = servable && !BUNDLERS.some((name) => pkg.needs.has(name));
    const outputs = [...served, ...USUAL_OUTPUTS, ...(inPlace ? [''] : [])];
    return { outputs, usesModules, reason: 'it has a build and no server' };
  }
  if (servable && usesModules)
    return { outputs: [''], usesModules, reason: 'index.html loads files from node_modules' };
  return served.length > 0 ? { outputs: served, reason: 'its "start" script only serves that folder' } : undefined;
}

/** Whether a framework builds a static site from this package, whatever else the package holds. */
export async function hasSite(files: SourceFiles, pkg: Package): Promise<boolean> {
  const framework = await frameworkOf(files, pkg);
  if (!framework?.outputs) return false;
  return (
    !framework.isTool || hasPage({ files, pkg }) || files.has(within(pkg.folder, framework.root ?? '', 'index.html'))
  );
}

const hasPage = ({ files, pkg }: Pick<Clues, 'files' | 'pkg'>) =>
  ['index.html', 'src/index.html'].some((page) => files.has(within(pkg.folder, page)));

/** What a command comes down to: the last command of the script that it leads to. */
export function lastCommandOf(pkg: Package, command: string): string {
  let last = command;
  for (let nesting = 0; nesting < 5; nesting++) {
    const name = scriptRunBy(last, pkg);
    if (!name) break;
    last = scriptOf(pkg, name)?.split('&&').at(-1)?.trim().slice(0, 1000) ?? '';
  }
  return last;
}

/** Whether a command only serves a site to its developer. */
export const onlyServesSite = (pkg: Package, command: string) =>
  [DEV_SERVER, FILE_SERVER].some((pattern) =>
    pattern.test(lastCommandOf(pkg, command.split('&&').at(-1)?.trim() ?? '')),
  );

const startScriptOf = (pkg: Package) => scriptOf(pkg, 'start') && lastCommandOf(pkg, 'npm start');
