import { ShiponceError } from '../errors/error.js';
import { type Framework, frameworkOf } from './frameworks.js';
import { type Package, scriptOf } from './package-json.js';
import { serverEntryOf, serverPackageOf } from './server-signs.js';
import type { Settings } from './settings.js';
import { quote, scriptRunBy } from './shell.js';
import { type SourceFiles, within } from './source-files.js';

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
const USUAL_OUTPUTS = ['dist', 'build', 'out', '_site', 'public'];

/** Whether a package is a server or a site that is built, and how that is known. Undefined if it is neither. */
export async function kindOf(files: SourceFiles, pkg: Package, settings: Settings): Promise<AppKind | undefined> {
  if (settings.output !== undefined) {
    const framework = await frameworkOf(files, pkg).catch(() => undefined);
    return { outputs: [settings.output], framework, reason: 'shiponce.json sets "output"' };
  }
  const framework = await frameworkOf(files, pkg);
  if (settings.start) return { start: settings.start, framework, reason: 'its start command is set' };

  const script = startScriptOf(pkg);
  const fileServer = FILE_SERVER.exec(script ?? '');
  const exported = framework?.outputs && script?.startsWith('next start');
  if (script && !fileServer && !exported && !DEV_SERVER.test(script)) {
    const name = pkg.needs.has('@nestjs/core') && scriptOf(pkg, 'start:prod') ? 'start:prod' : 'start';
    return { start: `npm run ${name}`, framework, reason: `package.json has a "${name}" script` };
  }
  if (framework?.start) return { start: framework.start, framework, reason: `it uses ${framework.name}` };

  const entry = script ? undefined : await serverEntryOf(files, pkg);
  if (entry) return { start: `node ${quote(entry)}`, framework, reason: `${entry} listens for requests` };

  const builds = settings.build ?? scriptOf(pkg, 'build');
  const server = serverPackageOf(pkg);
  const hasPage = ['index.html', 'src/index.html'].some((page) => files.has(within(pkg.folder, page)));
  if (server && !(framework && (hasPage || framework.name !== 'Vite'))) {
    const { main } = pkg.json;
    if (main && builds) return { start: `node ${quote(main)}`, reason: `it uses ${server}, and "main" is ${main}` };
    throw new ShiponceError(
      'nothing_to_publish',
      `This looks like a server, as it depends on ${server}, but nothing says how to start it. Add a "start" script ` +
        'to package.json. If it is a static site, set "output" in shiponce.json to the folder to serve.',
    );
  }

  const served = fileServer?.[1] ? [within(fileServer[1])] : [];
  const usesFramework = framework?.outputs && (framework.name !== 'Vite' || (builds ? true : hasPage));
  if (usesFramework && framework.outputs) {
    return { outputs: [...framework.outputs, ...served], framework, reason: `it uses ${framework.name}` };
  }
  if (pkg.needs.size > 0 && !builds && /["'/]node_modules\//.test(await files.text(within(pkg.folder, 'index.html')))) {
    return { outputs: [''], usesModules: true, reason: 'index.html loads files from node_modules' };
  }
  if (builds) {
    const inPlace =
      files.has(within(pkg.folder, 'index.html')) && !['webpack', 'parcel'].some((name) => pkg.needs.has(name));
    return { outputs: [...served, ...USUAL_OUTPUTS, ...(inPlace ? [''] : [])], reason: 'it has a build and no server' };
  }
  return served.length > 0 ? { outputs: served, reason: 'its "start" script only serves that folder' } : undefined;
}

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
