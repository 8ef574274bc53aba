import { parse } from 'yaml';
import { messageOf } from '../../../errors/error.js';
import { folderOf, invalid, type SourceFiles, within } from '../../source-files.js';
import { refused } from './keys.js';
import { type ComposeModel, type ComposeService, composeSchema } from './schema.js';
import { Variables } from './variables.js';

const MAX_SERVICES_READ = 200;

/** One or more compose files, merged, with the services that `docker compose up` would start. */
export interface Compose extends ComposeModel {
  /** The first file. Paths are relative to its folder. */
  path: string;
  variables: Variables;
  /** The services whose profile is not active. */
  inactive: string[];
}

export async function readCompose(files: SourceFiles, paths: string[], env: Record<string, string>): Promise<Compose> {
  const [path = ''] = paths;
  const beside = await readEnvFile(files, within(folderOf(path), '.env'), new Variables(env));
  const variables = new Variables({ ...beside, ...env });
  const model: ComposeModel = { services: {}, volumes: {}, configs: {}, secrets: {} };
  for (const each of paths) {
    const read = await files.parsed(each, composeSchema, (text) => variables.within(parseYaml(text)));
    if (!read) throw invalid(each, 'no such file was uploaded');
    if (read.include) throw refused(each, '"include" is not read. List the files under "compose" in shiponce.json');
    if (Object.keys(read.services).length > MAX_SERVICES_READ) throw invalid(each, 'it has too many services');
    for (const name of Object.keys(read.services))
      model.services[name] = merged(model.services[name] ?? {}, extended(each, read, name));
    for (const kind of ['volumes', 'configs', 'secrets'] as const) Object.assign(model[kind], read[kind]);
  }

  const active = variables.get('COMPOSE_PROFILES')?.split(',') ?? [];
  const inactive = Object.entries(model.services)
    .filter(([, { profiles = [] }]) => profiles.length > 0 && !['*', ...profiles].some((each) => active.includes(each)))
    .map(([name]) => name);
  for (const name of inactive) delete model.services[name];
  return { ...model, path, variables, inactive };
}

function parseYaml(text: string): unknown {
  const unread = /(?:^|\s)(!(?:reset|override))\s/.exec(text)?.[1];
  if (unread) throw new Error(`the tag ${unread} is not read. Write the merged file with \`docker compose config\``);
  try {
    return parse(text, { merge: true, uniqueKeys: false, maxAliasCount: 1000, logLevel: 'error' });
  } catch (error) {
    // The further lines quote the file, which may hold a password.
    throw new Error(messageOf(error).replace(/:?\n.*/s, ''));
  }
}

/** Undefined if it was not uploaded. */
export async function readEnvFile(files: SourceFiles, path: string, variables: Variables) {
  const text = await files.settingsText(path);
  try {
    return text === undefined ? undefined : variables.envFile(text);
  } catch (error) {
    throw invalid(path, messageOf(error));
  }
}

function extended(path: string, model: ComposeModel, name: string, through: string[] = []): ComposeService {
  const service = model.services[name];
  if (!service || through.includes(name))
    throw invalid(path, `${through[0]} extends ${name}, which ${service ? 'leads back to it' : 'is no service'}`);
  const { extends: base, ...own } = service;
  if (base?.file && within(folderOf(path), base.file) !== path)
    throw refused(path, `${name} "extends" a service of another file, which is not read. Copy its keys in`);
  return base ? merged(extended(path, model, base.service, [...through, name]), own) : own;
}

const REPLACED = ['command', 'entrypoint', 'test'];
const isMapping = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Compose's rules: mappings merge, commands are replaced, lists grow, and a mount replaces one at the same place. */
function merged<T>(base: T, over: T, key = ''): T {
  if (REPLACED.includes(key) || !isMapping(base) || !isMapping(over)) return over;
  if (Array.isArray(base) && Array.isArray(over)) {
    const identity = (item: { target?: string }) => (key === 'volumes' ? item.target : JSON.stringify(item));
    return [...new Map([...base, ...over].map((item) => [identity(item), item])).values()] as T;
  }
  const entries = Object.entries(over).map(([name, value]) => [name, merged(base[name], value, name)]);
  return { ...base, ...Object.fromEntries(entries) };
}
