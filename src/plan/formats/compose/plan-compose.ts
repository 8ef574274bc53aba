import type { Warning } from '../../../contract/warnings.js';
import { ShiponceError } from '../../../errors/error.js';
import type { Container } from '../../../releases/service.js';
import type { Adaptation, Plan, PlannedService, Recipe } from '../../plan.js';
import { MAX_SERVICES, SERVICE_NAME, settingsSchema } from '../../settings.js';
import { invalid, isIn, nameOf, type SourceFiles, shown, within } from '../../source-files.js';
import { breachesOf, ignoredOf, refused, unreadOfBuild } from './keys.js';
import { mountsOf, pathInSource } from './mounts.js';
import { type Compose, readEnvFile } from './read.js';
import { type Role, rolesOf } from './roles.js';
import type { ComposeService } from './schema.js';

const ROLE_TEXT = { private: 'a private service', worker: 'a worker', job: 'runs once before those that wait for it' };

/** Compose allows more in a name than a service's may have. Others still reach it by the name in the file. */
export const serviceNameOf = (written: string) =>
  written
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^(?=[^a-z]|localhost$)/, 's')
    .slice(0, 30)
    .replace(/-$/, '');

/** The plan of a compose file. Its notes and errors name variables, and never give their values. */
export async function planCompose(files: SourceFiles, compose: Compose): Promise<Plan> {
  const { path, variables } = compose;
  checkNames(compose);
  const roles = rolesOf(compose.services);
  const plan: Plan = { services: [], database: false, notes: [`Reading ${path}.`], warnings: [] };
  const breaches: string[] = [];

  for (const [written, service] of Object.entries(compose.services)) {
    const role = roles.get(written) as Role;
    const { recipe, ...build } = recipeOf(files, compose, written, service);
    const root = recipe.type === 'dockerfile' ? recipe.context : '';
    const mounts = mountsOf(files, compose, written, service, recipe.type === 'dockerfile' ? root : undefined);
    const own = [...breachesOf(service), ...mounts.breaches];
    if (own.length > 0) breaches.push(`${written} has ${own.join(', ')}`);
    const { env, absent } = await environmentOf(files, compose, written, service);
    const planned: PlannedService = {
      name: serviceNameOf(written),
      type: role.type,
      root,
      port: role.port,
      ...(role.type === 'web' && routeOf(path, written, service)),
      ...(role.type === 'job' && { releaseCommand: { argv: [], cwd: '', label: written } }),
      launcher: { argv: [], cwd: '' },
      ...(mounts.kept.length > 0 && { volume: mounts.kept, volumeNames: mounts.names }),
      hosts: hostsOf(compose, written, service),
      after: dependenciesOf(compose, written, service).map(serviceNameOf),
      // A database has no business with the app's secrets, and need not restart when they change.
      ...(recipe.type === 'image' && role.type !== 'web' && absent.length === 0 && { withoutProjectEnv: true }),
      container: containerOf(compose, written, service, env),
      recipe,
      adaptation: { ...build, added: mounts.added, user: service.user, folder: service.working_dir },
      omit:
        recipe.type === 'dockerfile'
          ? outside(files, '', [root, recipe.dockerfile, `${recipe.dockerfile}.dockerignore`])
          : [],
    };
    plan.services.push(planned);
    plan.notes.push(...describe(planned, absent, [...ignoredOf(service), ...mounts.ignored]));
    if (role.unpublished) plan.warnings.push(notPublished(path, written));
  }

  if (breaches.length > 0)
    throw refused(
      path,
      `${breaches.join('; ')}. That would reach out of its container. Remove it, and keep data in a named volume`,
    );
  if (variables.required.size > 0) {
    const names = [...variables.required];
    const message = `${path} needs ${names.join(', ')}. Set that in the project's env, and publish again.`;
    throw new ShiponceError('invalid_settings', message);
  }
  refuseCycles(path, plan.services);
  refuseSharedPaths(path, plan.services);
  if (compose.inactive.length > 0)
    plan.notes.push(`Not started, as COMPOSE_PROFILES names no profile of theirs: ${compose.inactive.join(', ')}.`);
  if (variables.unset.size > 0) {
    const message = `${path} uses ${[...variables.unset].join(', ')}, which the project's env lacks, so that is empty. Set it, and publish again.`;
    plan.warnings.push({ code: 'variable_not_set', message });
  }
  if (!plan.services.some(({ type }) => type === 'web')) {
    const message = `No service of ${path} publishes an HTTP port for visitors. If one should answer them, give it "x-shiponce: { type: web }".`;
    plan.warnings.push({ code: 'port_not_published', message });
  }
  return plan;
}

function checkNames({ path, services }: Compose): void {
  const names = Object.keys(services);
  if (names.length === 0) throw invalid(path, 'it has nothing to start under "services"');
  if (names.length > MAX_SERVICES) throw invalid(path, `an app has at most ${MAX_SERVICES} services`);
  for (const name of names) {
    const twin = names.find((other) => other !== name && serviceNameOf(other) === serviceNameOf(name));
    if (twin) throw invalid(path, `the names ${name} and ${twin} are too alike. Change one`);
    if (!/^[\w.-]+$/.test(name) || !SERVICE_NAME.test(serviceNameOf(name)))
      throw invalid(path, `${JSON.stringify(name)} cannot name a service`);
  }
}

function recipeOf(
  files: SourceFiles,
  compose: Compose,
  name: string,
  service: ComposeService,
): Adaptation & { recipe: Extract<Recipe, { type: 'image' | 'dockerfile' }> } {
  const { path, variables } = compose;
  const { image } = service;
  // An image that another service builds is in no registry.
  const { build } = service.build
    ? service
    : (Object.values(compose.services).find((other) => other.build && image && other.image === image) ?? {});
  if (!build) {
    if (!image) throw invalid(path, `${name} has neither "image" nor "build"`);
    return { recipe: { type: 'image', image } };
  }
  const [unread] = unreadOfBuild({ build });
  if (unread)
    throw refused(
      path,
      `"build.${unread}" of ${name} is not read. Do without it, or build the image elsewhere and name it`,
    );
  const folder = pathInSource(compose, build.context ?? '.');
  if (folder === undefined || !files.hasFolder(folder))
    throw invalid(path, `${name} is built from a folder that was not uploaded. Publish a folder that holds it`);
  const context = files.real(folder);
  const names = build.dockerfile ? [build.dockerfile] : ['Dockerfile', 'dockerfile'];
  const dockerfile = names.map((each) => within(context, each)).find((each) => files.has(each));
  if (!dockerfile)
    throw invalid(path, `${name} is built with ${within(context, names[0] ?? '')}, and no such file was uploaded`);
  return {
    recipe: { type: 'dockerfile', context, dockerfile: files.real(dockerfile) },
    args: resolved(build.args, variables),
    target: build.target,
  };
}

/** A name with no value takes the project's, and is left out if there is none. */
const resolved = (pairs: ComposeService['environment'] | null, variables: Compose['variables']) =>
  Object.fromEntries(
    Object.entries(pairs ?? {}).flatMap(([name, written]) => {
      const value = written ?? variables.get(name);
      return value === undefined ? [] : [[name, value]];
    }),
  );

/** `absent` are the env files for which the project's env stands in. */
export async function environmentOf(files: SourceFiles, compose: Compose, name: string, service: ComposeService) {
  const env: Record<string, string> = {};
  const absent: string[] = [];
  for (const { path: written } of service.env_file ?? []) {
    const path = pathInSource(compose, written);
    const values = path === undefined ? undefined : await readEnvFile(files, path, compose.variables);
    // Of a .env file, an upload has at most the public variables.
    const isPartial = nameOf(written).startsWith('.env');
    if (!values || isPartial) absent.push(written);
    for (const [key, value] of Object.entries(values ?? {}))
      env[key] = (isPartial ? compose.variables.get(key) : undefined) ?? value;
  }
  Object.assign(env, resolved(service.environment, compose.variables));
  if (Object.keys(env).some((each) => !each || each.includes('=')))
    throw invalid(compose.path, `a variable of ${name} has no proper name`);
  return { env, absent };
}

function containerOf({ services }: Compose, name: string, service: ComposeService, env: Container['env']): Container {
  const { entrypoint, command, healthcheck } = service;
  const { test = [], disable, interval, timeout, retries, start_period } = healthcheck ?? {};
  const isAwaited = Object.values(services).some(
    ({ depends_on }) => depends_on?.[name]?.condition === 'service_healthy',
  );
  const checks = (healthcheck || isAwaited) && !disable && test[0] !== 'NONE';
  const check = { test, intervalMs: interval, timeoutMs: timeout, retries, startMs: start_period };
  return { env, entrypoint, command, ...(checks && { check }) };
}

function routeOf(file: string, name: string, { 'x-shiponce': own }: ComposeService) {
  const { data, error } = settingsSchema.safeParse({
    path: own?.path,
    stripPath: own?.stripPath,
    healthPath: own?.healthPath,
  });
  if (!data) throw invalid(file, `x-shiponce of ${name}: ${error.issues[0]?.path.join()} ${error.issues[0]?.message}`);
  return { path: data.path ?? '/', stripPath: data.stripPath, healthPath: data.healthPath };
}

function hostsOf(
  { services }: Compose,
  name: string,
  { container_name, hostname, networks = {} }: ComposeService,
): string[] {
  const linked = Object.values(services).flatMap(({ links = [] }) => links.map((link) => link.split(':')));
  const hosts = [
    name,
    serviceNameOf(name),
    container_name,
    hostname,
    ...Object.values(networks).flatMap((network) => network?.aliases ?? []),
    ...linked.map(([to, alias]) => (to === name ? alias : undefined)),
  ];
  return [...new Set(hosts.filter((host): host is string => /^[\w.-]{1,253}$/.test(host ?? '')))];
}

function dependenciesOf(
  { path, services }: Compose,
  name: string,
  { depends_on = {}, links = [] }: ComposeService,
): string[] {
  const names = [...new Set([...Object.keys(depends_on), ...links.map((link) => link.split(':', 1).join())])];
  const lacking = names.find((each) => !Object.hasOwn(services, each) && depends_on[each]?.required !== false);
  if (lacking) throw invalid(path, `${name} depends on ${lacking}, which is no service that is started`);
  return names.filter((each) => Object.hasOwn(services, each));
}

function refuseCycles(path: string, services: PlannedService[]): void {
  for (let left = services; left.length > 0; ) {
    const waiting = left.filter(({ after }) => left.some(({ name }) => after?.includes(name)));
    if (waiting.length === left.length)
      throw invalid(path, `"depends_on" leads in a circle among ${left.map(({ name }) => name).join(', ')}`);
    left = waiting;
  }
}

function refuseSharedPaths(file: string, services: PlannedService[]): void {
  for (const { name, path } of services.filter((each) => each.path)) {
    const other = services.find((each) => each.name !== name && each.path === path);
    if (other)
      throw invalid(file, `${name} and ${other.name} both answer ${path}. Give one another "path" under "x-shiponce"`);
  }
}

/** All of a folder that neither is nor holds one of these paths. */
function outside(files: SourceFiles, folder: string, kept: string[]): string[] {
  if (kept.includes(folder)) return [];
  return files
    .children(folder)
    .flatMap((child) => (kept.some((path) => isIn(child, path)) ? outside(files, child, kept) : [child]));
}

function describe(
  { name, type, path, port, root, recipe, volume, adaptation }: PlannedService,
  absent: string[],
  ignored: string[],
) {
  const added = adaptation?.added ?? [];
  const role = type === 'web' ? `a server at ${path}` : ROLE_TEXT[type as keyof typeof ROLE_TEXT];
  const from = recipe.type === 'image' ? `the image ${recipe.image}` : shown(root);
  const details = [
    volume && `It keeps ${[volume].flat().join(', ')}.`,
    added.length > 0 && `Files of the source are put at ${added.map(({ target }) => target).join(', ')}.`,
    absent.length > 0 && `It gets the project's env in place of ${absent.map(nameOf).join(', ')}.`,
    ignored.length > 0 && `Ignored: ${ignored.join(', ')}.`,
  ];
  return [
    `${name}: ${role}${port ? ` on port ${port}` : ''}, from ${from}.`,
    ...details.filter(Boolean).map((line) => `  ${line}`),
  ];
}

const notPublished = (path: string, name: string): Warning => ({
  code: 'port_not_published',
  message: `${name} publishes a port in ${path}, but only the app's other services reach it here. If visitors should, give it a path there: "x-shiponce: { path: /api }". If not, write "x-shiponce: { type: private }".`,
});
