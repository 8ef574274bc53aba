import { mentioned, textOf, withoutComments } from '../mentions.js';
import { isIn, relativeTo, type SourceFiles } from '../source-files.js';
import type { Halves, Part } from './parts.js';

const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|astro|html|py|go|rb|php|rs|java)$/;
const NOT_RUN =
  /(^|\/)(node_modules|dist|build|\.next|tests?|__tests__|e2e|cypress)\/|\.(test|spec|config|conf|min|d)\.\w+$|setupProxy/;
const SERVER_CODE =
  /(require\(|from|import\()\s?['"](node:)?(https?|express|fastify|koa|hono|polka|restify|socket\.io|@nestjs\/\w+|@hapi\/hapi)['"]/;
const SERVES_FILES =
  /(?:\bstatic|[a-z]Static|sendFile|\bsirv|createReadStream|readFile(?:Sync)?)\s*\(.{0,200}|ServeStaticModule|[@/-]static['"]|StaticFiles\(|send_from_directory|send_file\(|FileResponse\(.{0,200}|static_folder *=|FileServer|\.Static(?:FS)?\(|ServeDir/g;
const RUNS_BUNDLER =
  /(from|import\(|require\()\s*['"](vite|vite-express|@fastify\/vite|next|webpack-dev-middleware)['"]/;
const BUILT_SITE = /['"`/](dist|build|index\.html)['"`/]/;
const COPIES = /\b(cp|mv|ncp|cpx|rsync|copyfiles)\s/;
const ROUTE = /\b(?:app|server|fastify)\.(?:get|post|put|patch|delete|all|use|route)\(\s*['"`](\/[\w.~-]+)/g;
const MAX_FILES = 500;

/** The code of a part by path, shallowest first and without comments. */
export type Code = Map<string, string>;

/** The code of an app's two halves. Where they share a folder, a file is the server's if it looks so. */
export async function codeOf(files: SourceFiles, front: Part, back: Part): Promise<{ front: Code; back: Code }> {
  async function read(part: Part, other: Part): Promise<[string, string][]> {
    const paths = files
      .below(part.root)
      .filter((path) => SOURCE.test(path) && !NOT_RUN.test(relativeTo(part.root, path)))
      .filter((path) => isIn(other.root, part.root) || !isIn(other.root, path))
      .sort((a, b) => a.split('/').length - b.split('/').length || (a < b ? -1 : 1));
    const texts = (await files.code(paths.slice(0, MAX_FILES))) ?? [];
    return Array.from(texts, ([path, text]) => [path, withoutComments(text)]);
  }
  const isServers = ([path, text]: [string, string]) =>
    front.root !== back.root
      ? isIn(back.root, path)
      : SERVER_CODE.test(text) ||
        /\.(py|go|rb|php|rs|java)$/.test(path) ||
        /^(server|backend|api)\b/.test(relativeTo(back.root, path));
  const [ofFront, ofBack] = [await read(front, back), await read(back, front)];
  return front.root === back.root
    ? { front: new Map(ofFront.filter((each) => !isServers(each))), back: new Map(ofFront.filter(isServers)) }
    : { front: new Map(ofFront), back: new Map(ofBack) };
}

/** Whether a server sends pages or files other than what its users uploaded. */
export const servesPages = (code: Code) =>
  [...code.values()].some(
    (text) =>
      /\.render\(|<html|<!doctype/i.test(text) ||
      (text.match(SERVES_FILES) ?? []).some((call) => !/upload|media|images|^(readFile|createReadStream)/i.test(call)),
  );

/** Whether the back end serves the front end itself, so that the two are one service. */
export function servesFront(files: SourceFiles, code: Code, { front, back, whole }: Halves): boolean {
  const all = [...code];
  if (all.some(([, text]) => RUNS_BUNDLER.test(text))) return true;
  if (front.root === back.root && all.some(([, text]) => /['"`/]dist['"`/]/.test(text))) return true;
  // A folder that is served may be named in another file, but a mere read of a file counts only where it stands.
  const texts = servesPages(code) ? all : all.filter(([, text]) => text.search(SERVES_FILES) >= 0);
  if (texts.length === 0) return false;
  const names = (paths: string[]) =>
    texts.some(([path, text]) => mentioned(files, back.root, textOf(path, text), paths).length > 0);
  const outputs = outputsOf(front).filter(Boolean);
  const isBuiltIntoServer =
    back.root !== front.root && !isIn(back.root, front.root) && outputs.some((each) => isIn(back.root, each));
  if (isBuiltIntoServer) return true;
  if (isIn(front.root, back.root)) return names(outputs) || texts.some(([, text]) => BUILT_SITE.test(text));
  const commands = [whole, front, back].flatMap(({ plan }) => plan?.commands ?? []);
  const isCopied = commands.some((command) => COPIES.test(command) && /\b(dist|build)\b/.test(command));
  return isCopied || names([front.root, ...outputs.filter((each) => !isIn(front.root, each))]);
}

export function outputsOf({ plan }: Part): string[] {
  return plan?.recipe.type === 'files'
    ? [plan.recipe.folder]
    : (plan?.recipe.type === 'steps' && plan.recipe.outputs) || [];
}

/** The first segments of the routes that a server plainly has. */
export const routesOf = (code: Code) => [
  ...new Set([...code.values()].flatMap((text) => Array.from(text.matchAll(ROUTE), ([, path = '']) => path))),
];

/** Whether code has a string that starts with this path, or a URL that is built with it. */
export const namesPath = (code: Code, path: string) =>
  [...code.values()].some((text) =>
    ["'", '"', '`', '}'].some(
      (quote) =>
        text.includes(quote + path) || text.includes(`${quote}${path.slice(1)}/`) || text.includes(` ${path}/`),
    ),
  );

/** The first local address that a page is sure to call, or falls back on for want of a variable. */
export function localCallIn(code: Code, envNames: string[]) {
  for (const [path, text] of code) {
    for (const { 0: address, index } of text.matchAll(/\b(?:https?|wss?):\/\/(?:localhost|127\.0\.0\.1):\d+/g)) {
      const before =
        text
          .slice(Math.max(0, index - 160), index)
          .split(';')
          .at(-1) ?? '';
      const variable = /\benv\.(\w+)\s*(?:\|\||\?\?)\s*['"`]$/.exec(before)?.[1];
      const isForDevelopment = /\b(DEV|PROD|MODE|NODE_ENV|hostname|is(Dev|Prod|Local)\w*)\b/.test(before);
      if (!isForDevelopment && !(variable && envNames.includes(variable))) return { path, address, variable };
    }
  }
  return undefined;
}
