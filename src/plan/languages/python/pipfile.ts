import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { within } from '../../source-files.js';
import type { Folder } from '../language.js';

const text = z.string().regex(/^[^\r\n\0]*$/, 'must be one line');
const entry = z.union([
  text.transform((version) => ({ version })),
  z
    .object({ version: text, extras: z.array(text), markers: text, git: text, ref: text, file: text, path: text })
    .partial(),
]);
const packages = z.record(text, entry).default({});
const sources = z.array(z.object({ url: text })).default([]);
const lockSchema = z.object({ _meta: z.object({ sources }).prefault({}), default: packages });
const pipfileSchema = z.object({ source: sources, packages });

type Entry = Partial<Record<'version' | 'markers' | 'git' | 'ref' | 'file' | 'path', string>> & { extras?: string[] };

/** What Pipenv would install, as the lines of a requirements file. What the lock lacks comes from the Pipfile. */
export async function pipenvRequirements({ files, root }: Folder): Promise<string[]> {
  const pipfile = await files.parsed(within(root, 'Pipfile'), pipfileSchema, parseToml);
  const path = within(root, 'Pipfile.lock');
  // The hashes make a lock larger than a settings file may be.
  const lock = await files.parsed(path, lockSchema, JSON.parse, 8 * 2 ** 20);
  const plain = (name: string) => name.toLowerCase().replace(/[-_.]+/g, '-');
  const entries = [...Object.entries(pipfile?.packages ?? {}), ...Object.entries(lock?.default ?? {})];
  const indexes = (lock?._meta.sources ?? pipfile?.source ?? [])
    .filter(({ url }) => !/^https?:\/\/pypi\.(python\.)?org\//.test(url))
    .map(({ url }) => `--extra-index-url ${url}`);
  return [...indexes, ...new Map(entries.map(([name, each]) => [plain(name), lineOf(name, each)])).values()];
}

function lineOf(name: string, { version = '*', extras = [], markers, git, ref, file, path }: Entry): string {
  const local = path ?? (file?.includes('://') ? undefined : file);
  if (local) return local.startsWith('.') ? local : `./${local}`;
  const url = git ? `git+${git.replace(/^git\+/, '')}${ref ? `@${ref}` : ''}` : file;
  const which = url ? ` @ ${url}` : version === '*' ? '' : version.replace(/^(?=\d)/, '==');
  return `${name}${extras.length > 0 ? `[${extras}]` : ''}${which}${markers ? ` ; ${markers}` : ''}`;
}
