import { posix } from 'node:path';
import { folderOf, nameOf, within } from '../../plan/source-files.js';
import type { Diagnosis, Output } from './diagnose.js';
import type { Places } from './places.js';

/** How Node, Vite, Rollup, esbuild, webpack, Next and TypeScript say it. The second group is the importing file. */
const NOT_FOUND =
  /(?:Cannot find (?:module|package)|Could not resolve|[Ff]ailed to resolve import|Can't resolve) ["']([^"'\s]{1,300})["'](?: (?:imported from|from|in) ["']?([^"'\s]{1,400}\.\w+))?/;
/** Vite, for a path that an alias led to. */
const NOT_LOADED = /Could not load (\/\S{1,300}) \(imported by (\S{1,400})\)/;
const NO_PYTHON_MODULE = /ModuleNotFoundError: No module named '([\w.]{1,200})'/;

export async function missingModule({ lines }: Output, places: Places): Promise<Diagnosis | undefined> {
  const python = lines.map((line) => NO_PYTHON_MODULE.exec(line)?.[1]).findLast(Boolean);
  if (python) {
    const fix = `Add the package that provides "${python}" to requirements.txt or pyproject.toml, or correct the import.`;
    return { cause: 'missing_module', ...places.in(lines).at(-1), fix };
  }

  const at = lines.findIndex(
    (line) => (NOT_FOUND.test(line) || NOT_LOADED.test(line)) && !/\bwarn(ing)?\b/i.test(line),
  );
  const [, wanted, importer] = NOT_FOUND.exec(lines[at] ?? '') ?? NOT_LOADED.exec(lines[at] ?? '') ?? [];
  if (!wanted) return undefined;
  // Node lists importers after the message. Next puts the file on the line before it.
  const listed = [lines[at + 2]?.replace(/^- /, ''), lines[at - 1]?.replace(/:[\d:]+$/, '')];
  const file =
    [importer, ...listed].map((printed) => printed && places.fileOf(printed.trim())).find(Boolean) ||
    places.in(lines.slice(at, at + 4))[0]?.file;

  const isPath = /^(\.|\/|[@~]\/)/.test(wanted);
  if (!file && wanted.startsWith('/') && !importer && lines[at + 1] !== 'Require stack:') {
    const fix = `The command runs ${nameOf(wanted)}, which does not exist. Correct its path in the command, or add the build step that writes it.`;
    return { cause: 'missing_module', fix };
  }

  // Node reports the resolved path, so the import is found by its last part.
  const ending = isPath ? `/${nameOf(wanted)}` : wanted;
  const specifiers = (file ? await places.linesOf(file) : []).map((text) =>
    text
      .split(/["'`]/)
      .find((part, index) => index % 2 === 1 && (isPath ? part.endsWith(ending) : `${part}/`.startsWith(`${ending}/`))),
  );
  const index = specifiers.findIndex(Boolean);
  const written = specifiers[index] ?? (wanted.startsWith('/') ? nameOf(wanted) : wanted);
  const fix = isPath ? pathFix(written, file, places) : packageFix(wanted, places);
  return { cause: 'missing_module', file, line: index < 0 ? undefined : index + 1, fix };
}

function packageFix(wanted: string, { root }: Places): string {
  const name = wanted.split('/', wanted.startsWith('@') ? 2 : 1).join('/');
  return `Add "${name}" to "dependencies" in ${within(root, 'package.json')}, or correct the import of "${wanted}".`;
}

function pathFix(written: string, importer: string | undefined, { source, root }: Places): string {
  const stemOf = (path: string) => posix.parse(path).name.toLowerCase();
  const alike = source.below(root).filter((path) => path !== importer && stemOf(path) === stemOf(written));
  if (alike.length !== 1 || !alike[0] || !importer)
    return `No file matches the import "${written}". Correct its path, or add the file.`;
  const relative = posix.relative(`/${folderOf(importer)}`, `/${alike[0]}`).replace(/^(?!\.\.\/)/, './');
  return `No file matches the import "${written}". The source has "${relative}": import that, in the same letter case.`;
}
