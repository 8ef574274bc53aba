import { Cron } from 'croner';
import { z } from 'zod';
import { type SourceFiles, within } from './source-files.js';

export const SETTINGS_FILE = 'shiponce.json';
export const MAX_SERVICES = 20;
export const SERVICE_NAME = /^(?!localhost$)[a-z]([a-z\d-]{0,28}[a-z\d])?$/;

const line = () =>
  z
    .string()
    .trim()
    .min(1)
    .max(4096)
    .refine((text) => !text.includes('\0'), 'must not hold a NUL character');

const volumePath = () =>
  line()
    .transform((path) => (path.startsWith('/') ? `/${clean(`.${path}`)}` : clean(path)))
    .refine((path) => !/^\/?(\.\.(\/|$)|$)/.test(path), 'must name a folder of its own, such as "data"')
    .refine((path) => !/[:,\n]/.test(path), 'must not hold a colon, a comma or a line break');

const clean = (path: string) => within(path.replaceAll('\\', '/').normalize('NFC'));

const inside = () =>
  line()
    .refine((path) => !/^([\\/]|[a-z]:)/i.test(path), 'must be a relative path, such as "apps/web"')
    .transform(clean)
    .refine((path) => !/^\.\.(\/|$)/.test(path), 'must not leave the folder');

const prefix = () =>
  z
    .string()
    .min(1)
    .max(200)
    .regex(/^(\/[\w.~@-]+)*\/?$/, 'must be whole segments of a URL path, such as "/api", with no wildcard')
    .refine((path) => !/\/\.\.?(\/|$)/.test(path), 'must not hold "." or ".." as a segment')
    .transform((path) => path.replace(/(?<=.)\/$/, ''));

function comesDue(cron: string): boolean {
  if (!/^[\w*,/#-]+( [\w*,/#-]+){4}$/.test(cron)) return false;
  try {
    return new Cron(cron, { timezone: 'UTC' }).nextRun(new Date(0)) !== null;
  } catch {
    return false;
  }
}

function isTimeZone(timeZone: string): boolean {
  try {
    return /^[a-z]/i.test(timeZone) && Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const fields = {
  root: inside().describe('The subfolder that holds the app. Other paths and commands are relative to it.'),
  install: z
    .union([line(), z.literal(false)])
    .describe("The command that installs dependencies, or false for none. Default: the package manager's, cached."),
  build: z
    .union([line(), z.literal(false)])
    .describe('The build command, or false for none. Default: the `build` script.'),
  packages: z
    .array(z.string().regex(/^[a-z\d][a-z\d+.-]{0,98}[a-z\d+]$/, 'must name a Debian package, such as "ffmpeg"'))
    .max(100)
    .describe('Debian packages that the app needs, such as `ffmpeg`. In containers they are installed for it.'),
  start: line().describe('The command that starts the server. Makes the app a server.'),
  output: inside().describe('The folder to serve, after the build if there is one. Makes the app a static site.'),
  dockerfile: z
    .union([inside(), z.literal(false)])
    .describe('The Dockerfile to build, or false to ignore the one that is there.'),
  port: z.int().min(1).max(65_535).describe('The port that the app listens on in a container, if it ignores `PORT`.'),
  healthPath: z
    .string()
    .max(1024)
    .regex(/^\/[!-~]*$/, 'must be a URL path, such as "/healthz"')
    .describe('A path that must answer 2xx or 3xx before visitors are sent. Default: `/` must answer below 500.'),
  spa: z.boolean().describe('Whether unknown pages get `index.html`. Default: they do unless there is a `404.html`.'),
  publicFiles: z
    .array(line())
    .max(200)
    .describe('Files or patterns that a site really offers, though they look like server code, keys or databases.'),
  release: line().describe('A command that must succeed before the new version starts, such as a migration.'),
  volume: z
    .union([volumePath(), z.array(volumePath()).min(1).max(20)])
    .describe(
      'Folders or files that outlast publishes, besides those that the app is seen to write. An absolute path needs containers.',
    ),
  replicas: z.int().min(1).max(100).describe('How many copies of the app run, on the `swarm` runtime.'),
  type: z
    .enum(['web', 'worker', 'private'])
    .describe(
      '`web` answers visitors, a `worker` only runs, and a `private` service is reached by the others by name.',
    ),
  path: prefix().describe('The prefix of the URL paths that a web service answers. The longest wins. Default: `/`.'),
  morePaths: z.array(prefix()).max(20).describe('Further prefixes that it answers. These are never stripped.'),
  stripPath: z.boolean().describe('Whether `path` is taken off a request before the service sees it.'),
  schedule: z
    .string()
    .max(200)
    .transform((cron) => cron.trim().replace(/\s+/g, ' '))
    .refine(comesDue, 'must be five cron fields (minute, hour, day, month, weekday) that come due, such as "0 7 * * *"')
    .describe('When to run `start`, as five cron fields.'),
  timeZone: z
    .string()
    .max(100)
    .refine(isTimeZone, 'must name a time zone, such as "Europe/Paris"')
    .describe('The time zone of `schedule`. Default: UTC.'),
  timeoutSeconds: z.int().min(1).max(86_400).describe('How long a scheduled run may take. Default: an hour.'),
  image: z
    .string()
    .max(512)
    .regex(/^[a-z\d][\w./:@-]*$/, 'must name an image, such as "valkey/valkey:8"')
    .describe('An image to run as it is, with nothing built.'),
};

const settingsOf = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z
    .strictObject(shape, {
      error(issue) {
        const names = Object.keys(shape).filter((name) => name !== '$schema');
        if (issue.code === 'unrecognized_keys')
          return `unknown setting "${issue.keys[0]}" (there are ${names.join(', ')})`;
      },
    })
    .partial();

const serviceFields = settingsOf(fields);
export type ServiceSettings = z.infer<typeof serviceFields>;
/** An app's services by name, as `services` in shiponce.json gives them. */
export type Services = Record<string, ServiceSettings>;

/** The reasons why these settings cannot hold together. */
export function* conflictsIn(settings: ServiceSettings): Iterable<string> {
  const { start, output, volume, replicas = 1, type = 'web', schedule, image } = settings;
  const set = (...keys: (keyof ServiceSettings)[]) => keys.filter((key) => settings[key] !== undefined);
  if (start && output !== undefined) yield 'set "start" for a server or "output" for a site, not both';
  if (volume && replicas > 1) yield 'an app with a "volume" cannot have "replicas"';
  const kept = [volume ?? []].flat();
  for (const [index, path] of kept.entries()) {
    const above = kept.find((each, other) => other !== index && `${path}/`.startsWith(`${each}/`));
    if (above) yield `"volume" need not name ${path}, as it names ${above}`;
  }
  if (settings.stripPath && (settings.path ?? '/') === '/') yield '"stripPath" needs a "path", such as "/api"';
  if (schedule) {
    if (settings.type && type !== 'worker') yield `a service with a "schedule" cannot be of type "${type}"`;
    for (const key of set('port', 'replicas')) yield `a service with a "schedule" cannot have "${key}"`;
  } else for (const key of set('timeZone', 'timeoutSeconds')) yield `"${key}" needs a "schedule"`;
  if (schedule || type !== 'web') {
    for (const key of set('path', 'morePaths', 'stripPath', 'output')) yield `only a web service can have "${key}"`;
  }
  if ((schedule || type === 'worker') && settings.healthPath) yield 'a worker or a schedule cannot have "healthPath"';
  if (image) {
    for (const key of set('root', 'install', 'build', 'packages', 'output', 'dockerfile'))
      yield `an "image" is run as it is, so it cannot have "${key}"`;
  }
}

function refuseConflicts(settings: ServiceSettings, context: z.RefinementCtx): void {
  for (const message of conflictsIn(settings)) context.addIssue(message);
}

const services = z
  .record(z.string().regex(SERVICE_NAME), serviceFields.superRefine(refuseConflicts), {
    error: ({ code }) =>
      code === 'invalid_key'
        ? 'a name is up to 30 lowercase letters, digits and dashes, starts with a letter, does not end with a dash, and is not "localhost"'
        : undefined,
  })
  .refine((all) => Object.keys(all).length > 0, 'must hold at least one service')
  .refine((all) => Object.keys(all).length <= MAX_SERVICES, `an app has at most ${MAX_SERVICES} services`);

const addon = (title: string) =>
  z
    .union([z.boolean(), fields.image], 'must be true, false or the name of an image')
    .describe(`Whether the app gets a ${title} server, or the image to run as that.`);

export const settingsSchema = settingsOf({
  $schema: z.string().describe('Where editors find this schema.'),
  ...fields,
  services: services.describe('The parts of the app by name. Each takes the settings of a single app.'),
  database: z
    .union([z.literal('postgres'), z.literal(false)], 'must be "postgres" or false')
    .describe('Whether the app gets a PostgreSQL database. Default: it is detected.'),
  redis: addon('Redis'),
  valkey: addon('Valkey'),
  mysql: addon('MySQL'),
  mongodb: addon('MongoDB'),
  compose: z
    .union([z.boolean(), inside(), z.array(inside()).min(1).max(10)])
    .describe(
      'The compose file to run, several to merge, true for the usual one, or false for none. Default: it is detected.',
    ),
})
  .superRefine(({ $schema, services, database, redis, valkey, mysql, mongodb, compose, ...own }, context) => {
    const [stray] = Object.keys(own);
    if (compose && (services || stray))
      context.addIssue(`"${stray ?? 'services'}" cannot stand beside "compose". Say it in the compose file`);
    if (services && stray) context.addIssue(`"${stray}" cannot stand beside "services". Move it into one of them`);
    else refuseConflicts(own, context);
  })
  .meta({ title: SETTINGS_FILE, description: 'How Shiponce builds and runs an app. Every setting is optional.' });

/** Zod passes over a key named `__proto__`, which would drop a service of that name without a word. */
const parseJson = (text: string) =>
  JSON.parse(text, (key, value) => {
    if (key === '__proto__') throw new Error('"__proto__" cannot name anything');
    return value;
  });

export async function readSettings(files: SourceFiles, folder = '') {
  const written = (await files.parsed(within(folder, SETTINGS_FILE), settingsSchema, parseJson)) ?? {};
  const { $schema, services, database, redis, valkey, mysql, mongodb, compose, ...own } = written;
  return {
    own: own satisfies ServiceSettings,
    services,
    database,
    compose: typeof compose === 'string' ? [compose] : compose,
    addons: { redis, valkey, mysql, mongodb },
  };
}

export type Settings = Awaited<ReturnType<typeof readSettings>>;

/** The contents of `shiponce.schema.json`. */
export function settingsJsonSchema(): string {
  return `${JSON.stringify(z.toJSONSchema(settingsSchema, { io: 'input', target: 'draft-7' }), null, 2)}\n`;
}
