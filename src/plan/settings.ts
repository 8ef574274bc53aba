import { z } from 'zod';
import { type SourceFiles, within } from './source-files.js';

export const SETTINGS_FILE = 'shiponce.json';

const line = () =>
  z
    .string()
    .trim()
    .min(1)
    .max(4096)
    .refine((text) => !text.includes('\0'), 'must not hold a NUL character');

const clean = (path: string) => within(path.replaceAll('\\', '/').normalize('NFC'));

const inside = () =>
  line()
    .refine((path) => !/^([\\/]|[a-z]:)/i.test(path), 'must be a relative path, such as "apps/web"')
    .transform(clean)
    .refine((path) => !/^\.\.(\/|$)/.test(path), 'must not leave the folder');

const fields = {
  $schema: z.string().describe('Where editors find this schema.'),
  root: inside().describe('The subfolder that holds the app. Other paths and commands are relative to it.'),
  install: z
    .union([line(), z.literal(false)])
    .describe("The command that installs dependencies, or false for none. Default: the package manager's, cached."),
  build: z
    .union([line(), z.literal(false)])
    .describe('The build command, or false for none. Default: the `build` script.'),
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
  volume: line()
    .transform((path) => (path.startsWith('/') ? `/${clean(`.${path}`)}` : clean(path)))
    .refine((path) => !/^\/?(\.\.(\/|$)|$)/.test(path), 'must name a folder of its own, such as "data"')
    .refine((path) => !/[:,\n]/.test(path), 'must not hold a colon, a comma or a line break')
    .describe('A folder whose contents outlast publishes. An absolute path needs containers.'),
  replicas: z.int().min(1).max(100).describe('How many copies of the app run, on the `swarm` runtime.'),
};

const names = Object.keys(fields).slice(1).join(', ');

export const settingsSchema = z
  .strictObject(fields, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? `unknown setting "${issue.keys[0]}" (there are ${names})` : undefined,
  })
  .partial()
  .refine(
    ({ start, output }) => !start || output === undefined,
    'set "start" for a server or "output" for a site, not both',
  )
  .refine(({ volume, replicas = 1 }) => !volume || replicas === 1, 'an app with a "volume" cannot have "replicas"')
  .meta({ title: SETTINGS_FILE, description: 'How Shiponce builds and runs an app. Every setting is optional.' });

export type Settings = z.infer<typeof settingsSchema>;

export async function readSettings(files: SourceFiles, folder = ''): Promise<Settings> {
  return (await files.parsed(within(folder, SETTINGS_FILE), settingsSchema)) ?? {};
}

/** The contents of `shiponce.schema.json`. */
export function settingsJsonSchema(): string {
  return `${JSON.stringify(z.toJSONSchema(settingsSchema, { io: 'input', target: 'draft-7' }), null, 2)}\n`;
}
