import { ShiponceError } from '../../../errors/error.js';
import { type Framework, frameworkOf } from './frameworks.js';
import { type Package, scriptOf } from './package-json.js';
import { serverEntryOf, serverFileIn, serverPackageOf } from './server-signs.js';
import type { Settings } from '../../settings.js';
import { quote, scriptRunBy } from './foreground.js';
import { type SourceFiles, within } from '../../source-files.js';

/** A server that `start` runs, or a site in one of `outputs`, which are relative to the app's folder. */
export type AppKind = { reason: string; framework?: Framework } & ({ start: string } | Site);

interface Site {
  outputs: string[];
  /** Its page loads files straight from `node_modules`. */
  usesModules?: boolean;
}

const PREFIX = String.raw`^(?:(?:npx|cross-env|-y|--yes|\w+=\S*) +)*`;
const DEV_SERVER = new RegExp(
  `${PREFIX}(vite|astro|parcel|eleventy|webpack-dev-server|next$|nux[ti]$|(next|nux[ti]|remix|react-router) dev|nux[ti] preview|` +
    String.raw`(react-scripts|craco|react-app-rewired|docusaurus) start|(ng|vue-cli-service|webpack|gatsby) (serve|develop))(\s|$)`,
);
const FILE_SERVER = new RegExp(
  String.raw`${PREFIX}(?:serve|http-server|live-server|lite-server|sirv)(?: +-s)?(?: +([\w.][\w./-]*))?(\s|$)`,
);
/** With these, the index.html at the top is an input of the build. */
const BUNDLERS = ['webpack', 'parcel', 'parcel-bundler'];
const USUAL_OUTPUTS = ['dist', 'build', 'out', '_site', 'public'];

/** Whether a package is a server or a site that is built, and how that is known. Undefined if it is neither. */
export async function kindOf(files: SourceFiles, pkg: Package, settings: Settings): Promise<AppKind | undefined> {
  if (settings.output !== undefined) {
    const framework = await frameworkOf(files, pkg).catch(() => undefined);
    return { outputs: [settings.output], framework, reason: 'shiponce.json sets "output"' };
  }
  const framework = await frameworkOf(files, pkg);
  const builds = Boolean(settings.build ?? scriptOf(pkg, 'build'));
  const clues = { files, pkg, framework, builds, script: startScriptOf(pkg) };
  const kind = settings.start
    ? { start: settings.start, reason: 'its start command is set' }
    : ((await asServer(clues)) ?? (await asSite(clues)));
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
  if (entry) return { start: `node ${quote(entry)}`, reason: `${entry} listens for requests` };

  const server = serverPackageOf(pkg);
  if (!server || (framework && (!framework.isTool || hasPage(clues)))) return undefined;
  const { main } = pkg.json;
  if (main && builds) return { start: `node ${quote(main)}`, reason: `it uses ${server}, and "main" is ${main}` };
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

const hasPage = ({ files, pkg }: Clues) =>
  ['index.html', 'src/index.html'].some((page) => files.has(within(pkg.folder, page)));

/** What `npm start` comes down to: the last command of the script that it leads to. */
function startScriptOf(pkg: Package): string | undefined {
  let script: string | undefined;
  let name: string | undefined = 'start';
  for (let nesting = 0; name && nesting < 5; nesting++) {
    script = scriptOf(pkg, name)?.split('&&').at(-1)?.trim().slice(0, 1000);
    name = scriptRunBy(script ?? '', pkg);
  }
  return script;
}
