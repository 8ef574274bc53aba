import type { RuntimeName } from '../../../contract/release.js';
import { ShiponceError } from '../../../errors/error.js';
import type { Plan } from '../../plan.js';
import { SETTINGS_FILE } from '../../settings.js';
import { isIn, type SourceFiles, within } from '../../source-files.js';
import { pathInSource } from './mounts.js';
import { planCompose } from './plan-compose.js';
import { type Compose, readCompose } from './read.js';
import { isBacking } from './roles.js';
import type { ComposeService } from './schema.js';

/** In the order in which Docker looks for them. */
const NAMES = ['compose.yaml', 'compose.yml', 'docker-compose.yml', 'docker-compose.yaml'];
const OVERRIDE = /^(docker-)?compose\.override\.ya?ml$/;
const DEVELOPMENT = /(^|[^a-z])(dev|devel|development|local)($|[^a-z])/i;
const WATCHING =
  /\b(nodemon|ts-node-dev|runserver|ng serve|tsx watch|dotnet watch|cargo watch)\b|--(reload|watch|debug)\b|\b(npm|yarn|pnpm|bun|next|nuxt|astro|fastapi)( run)? (start:)?dev\b/;

export interface ComposeChoice {
  runtime: RuntimeName;
  /** The project's. Unset where a folder is planned with no project. */
  env?: Record<string, string>;
  /** Whether the project's live release came from a compose file. Unset if nothing is live. */
  isLiveFromCompose?: boolean;
}

/**
 * The plan of the folder's compose file, or else the one that `otherwise` gives. A compose file that nobody asked for
 * gives way to an app beside it if it is for development, or if that app is what is live.
 */
export async function planWithCompose(
  files: SourceFiles,
  setting: true | string[] | undefined,
  { runtime, env, isLiveFromCompose }: ComposeChoice,
  otherwise: () => Promise<Plan>,
): Promise<Plan> {
  const paths = Array.isArray(setting) ? setting : NAMES.filter((name) => files.has(name)).slice(0, 1);
  const [path] = paths;
  if (!path && !setting) return otherwise();
  if (!path)
    throw new ShiponceError(
      'invalid_settings',
      `${SETTINGS_FILE} asks for a compose file, and no ${NAMES[0]} was uploaded. Name the file under "compose".`,
    );

  const compose = await readCompose(files, paths, env ?? {}).catch(keepRefusal);
  if (!setting && !isLiveFromCompose) {
    const reason =
      compose instanceof ShiponceError
        ? 'it could not be read'
        : (signOfDevelopment(files, compose) ??
          (runtime === 'process' ? 'this server runs without a Docker engine' : undefined) ??
          (isLiveFromCompose === false ? 'the project is live without it' : undefined));
    const plan = reason && (await otherwise().catch(keepRefusal));
    if (plan && !(plan instanceof ShiponceError)) {
      const note = `${path} is not used, since ${reason}. To use it, set "compose": true in ${SETTINGS_FILE}.`;
      return { ...plan, notes: [...plan.notes, note] };
    }
    // A file that only starts a database is no answer to what is wrong with the app.
    if (plan && !(compose instanceof ShiponceError) && !hasApp(compose)) throw plan;
  }
  if (compose instanceof ShiponceError) throw compose;
  if (runtime === 'process')
    throw new ShiponceError(
      'docker_required',
      `${path} needs a Docker engine, and this server has none. Install Docker on it.`,
    );

  const { required, unset } = compose.variables;
  if (!env) for (const name of required) if (required.delete(name)) unset.add(name);
  const plan = await planCompose(files, compose);
  const override = files.children('').find((name) => OVERRIDE.test(name) && !paths.includes(name));
  if (override)
    plan.notes.push(`${override} is not read. To merge it in, list both files under "compose" in ${SETTINGS_FILE}.`);
  return plan;
}

const keepRefusal = (error: unknown) => (error instanceof ShiponceError ? error : Promise.reject(error));

const appsOf = ({ services }: Compose) =>
  Object.entries(services).filter(([name, service]) => !isBacking(name, service));
const hasApp = (compose: Compose) => appsOf(compose).length > 0;

function signOfDevelopment(files: SourceFiles, compose: Compose): string | undefined {
  const mountedBy = ({ volumes = [] }: ComposeService) =>
    volumes
      .flatMap(({ type, source = '' }) => (type === 'bind' ? (pathInSource(compose, source) ?? []) : []))
      .filter((path) => files.hasFolder(path));
  const apps = appsOf(compose);
  if (!apps.some(([, service]) => service.build || mountedBy(service).length > 0))
    return 'none of its services runs this folder';

  for (const [name, service] of apps) {
    const { build, command = [], entrypoint = [], environment = {} } = service;
    const context = build ? pathInSource(compose, build.context ?? '.') : '';
    const isCode = (path: string) =>
      context !== undefined && (isIn(path, context) || /^(src|app)$/.test(path.slice(within(context, '_').length - 1)));
    if (mountedBy(service).some(isCode)) return `${name} mounts its code, as in development`;
    if (WATCHING.test([...entrypoint, ...command].join(' '))) return `${name} runs a development server`;
    const modes = ['NODE_ENV', 'FLASK_ENV', 'RAILS_ENV', 'APP_ENV'].map((each) => environment[each]);
    if (service.develop || [build?.target, build?.dockerfile, ...modes].some((text) => DEVELOPMENT.test(text ?? '')))
      return `${name} is set up for development`;
  }
  return undefined;
}
