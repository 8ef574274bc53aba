import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { folderOf, invalid, relativeTo, within } from '../../source-files.js';
import type { Folder } from '../language.js';
import { firstOf } from '../way.js';

const MAX_LIST_BYTES = 2 * 2 ** 20;
const MAX_LISTS = 50;
const MAX_MODULES = 400;
const NOT_THE_APP =
  /(^|\/)(\.[^/]+|venv|env|node_modules|site-packages|tests?|docs?|examples?|migrations|alembic|scripts)\/|(^|\/)(test_[^/]*|[^/]*_test|conftest|setup)\.py$/;
export const REQUIREMENTS = ['requirements.txt', 'requirements/production.txt', 'requirements/prod.txt'];

const table = z.record(z.string(), z.unknown());
const pyprojectSchema = z.object({
  project: z
    .object({
      'requires-python': z.string(),
      dependencies: z.array(z.string()),
      dynamic: z.array(z.string()),
      scripts: table,
    })
    .partial()
    .optional(),
  tool: z
    .object({
      poetry: z.object({ dependencies: table, scripts: table }).partial(),
      uv: z.object({ sources: table, workspace: table }).partial(),
    })
    .partial()
    .optional(),
});

/** What a Python folder says about itself. */
export interface Project {
  pyproject?: z.infer<typeof pyprojectSchema>;
  /** Its requirements file and those that it includes, with their lines. */
  lists: Map<string, string[]>;
  /** Its own modules by path, shallowest first. */
  code: Map<string, string>;
}

export async function readProject(folder: Folder): Promise<Project> {
  const { files, own, root } = folder;
  const modules = own
    .below(root)
    .map((path) => relativeTo(root, path))
    .filter((path) => path.endsWith('.py') && !NOT_THE_APP.test(path))
    .sort((a, b) => a.split('/').length - b.split('/').length || (a < b ? -1 : 1))
    .slice(0, MAX_MODULES);
  const texts = (await own.code(modules.map((path) => within(root, path)))) ?? [];
  return {
    pyproject: await files.parsed(within(root, 'pyproject.toml'), pyprojectSchema, parseToml),
    lists: await readLists(folder),
    code: new Map(Array.from(texts, ([path, text]) => [relativeTo(root, path), text.replaceAll('\r\n', '\n')])),
  };
}

async function readLists(folder: Folder): Promise<Project['lists']> {
  const { files, root } = folder;
  const lists: Project['lists'] = new Map();
  const first = firstOf(folder, REQUIREMENTS);
  const paths = new Set(first ? [first] : []);
  for (const path of paths) {
    if (paths.size > MAX_LISTS) throw invalid(within(root, path), `more than ${MAX_LISTS} lists are included`);
    const lines = requirementLines(await files.bytes(within(root, path), MAX_LIST_BYTES));
    lists.set(path, lines);
    for (const line of lines) {
      const name = /^(?:-[rc]|--requirement|--constraint)[ =]*(?!\w+:\/\/)([^ =]\S*)$/.exec(line)?.[1];
      if (!name) continue;
      const included = within(folderOf(path), name);
      if (!files.has(within(root, included))) throw invalid(within(root, path), `${name} was not uploaded`);
      paths.add(included);
    }
  }
  return lists;
}

/** The lines of a requirements file that say something. `pip freeze >` in Windows PowerShell writes UTF-16. */
export function requirementLines(bytes: Buffer): string[] {
  const mark = bytes.toString('hex', 0, 2);
  return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8')
    .decode(bytes)
    .replace(/\\\r?\n/g, ' ')
    .split(/[\r\n]+/)
    .map((line) => line.replace(/(^|\s)#.*/, '').trim())
    .filter(Boolean);
}

/** The name in a requirement such as `Flask_SQLAlchemy[async]>=3`, in the form that PEP 503 compares. */
export const packageIn = (requirement: string) =>
  (/^[a-z\d][\w.-]*/i.exec(requirement.trim())?.[0] ?? '').toLowerCase().replace(/[-_.]+/g, '-');

/** The top-level modules that code imports. */
export const importsOf = (code: Project['code']) =>
  new Set(
    [...code.values()].flatMap((text) =>
      Array.from(text.matchAll(/^[ \t]*(?:from|import) +(\w+)/gm), ([, name = '']) => name),
    ),
  );
