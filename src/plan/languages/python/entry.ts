import { shellWord } from '../../../files/shell-word.js';
import { folderOf, nameOf } from '../../source-files.js';
import type { Project } from './project.js';

const NAMES = [
  'wsgi',
  'asgi',
  'main',
  'streamlit_app',
  'app',
  'server',
  'application',
  'api',
  'run',
  'index',
  'Home',
  'bot',
];
const ASGI = 'FastAPI|Starlette|Quart|Litestar|ASGIApp';
const WSGI = 'Flask|Bottle';
const MAKES_APP = new RegExp(String.raw`\b(?:${ASGI}|${WSGI})\(`);
const ASSIGNS = /^(\w+) *(?::[^=\n]{1,80})?= *(?:\w+\.)?(\w+)\(/gm;
const FACTORY = /^def ((?:create|make|get|build|init)_app(?:lication)?)\((?: *\w+[^,=()]{0,80}=[^,()]{1,80},?){0,9}\)/m;
const MAIN_BLOCK = /^if __name__ *== *['"]__main__['"] *:.*\n((?:[ \t].*\n?|\n)*)/m;
const LISTENS =
  /\b(PORT|http\.server|socketserver|socket|aiohttp\.web|web\.run_app|tornado|sanic|nicegui|websockets|wsgiref|flet|listen|serve\w*)\b/;

export interface Entry {
  command: string;
  reason: string;
  listens?: boolean;
}

type Module = [path: string, text: string];

const rankOf = (path: string) => (NAMES.indexOf(nameOf(path).slice(0, -3)) + 1 || 50) + path.split('/').length * 10;

/** What to run, found in the code: an app object, a Streamlit or Gradio page, or else a script with a usual name. */
export function entryOf({ code }: Project): Entry | undefined {
  const modules = [...code].sort(([a], [b]) => rankOf(a) - rankOf(b));
  const imports = (name: string) => (text: string) => new RegExp(`^(import|from) ${name}\\b`, 'm').test(text);
  for (const module of modules) {
    const [path, text] = module;
    const file = shellWord(path);
    const served = servedFrom(module, code);
    if (served) return served;
    if (imports('streamlit')(text) && !/(^|\/)pages\//.test(path)) {
      return { command: `streamlit run ${file}`, reason: `${path} uses Streamlit`, listens: true };
    }
    if (/\.launch\(/.test(text) && modules.some(([, each]) => imports('gradio')(each))) {
      return { command: `python ${file}`, reason: `${path} launches Gradio`, listens: true };
    }
    if (imports('dash')(text) && /\.run(_server)?\(/.test(text)) {
      return { command: `python ${file}`, reason: `${path} runs Dash`, listens: true };
    }
  }
  const scripts = modules.filter(([path]) => ['', 'src'].includes(folderOf(path)));
  const [path] = scripts.find(([each]) => rankOf(each) < 50) ?? (scripts.length === 1 ? scripts[0] : undefined) ?? [];
  if (!path) return undefined;
  const mayListen = modules.some(([, text]) => LISTENS.test(text) || MAKES_APP.test(text));
  return { command: `python ${shellWord(path)}`, reason: `${path} is its script`, listens: mayListen && undefined };
}

/** The server for the app object that a module makes, imports under a usual name, or has a factory for. */
function servedFrom([path, text]: Module, code: Project['code']): Entry | undefined {
  const all = [...code.values()];
  const made = Array.from(text.matchAll(ASSIGNS), ([, name = '', call = '']) => ({ name, call }));
  const direct = made.filter(({ call }) => MAKES_APP.test(`${call}(`));
  const isUsual = ({ name }: { name: string }) => name === 'app' || name === 'application';
  const imported =
    rankOf(path) < 50 && /^from [\w.]+ import (?:\w+, *){0,9}(app|application)\b(?! as)/m.exec(text)?.[1];
  const indirect = made.find((each) => isUsual(each) && /app/i.test(each.call))?.name ?? imported;
  const object =
    (direct.find(({ call }) => call === 'ASGIApp') ?? direct.find(isUsual) ?? direct[0])?.name ??
    (indirect && all.some((each) => MAKES_APP.test(each)) ? indirect : undefined);
  const factory = !object && MAKES_APP.test(text) ? FACTORY.exec(text)?.[1] : undefined;
  if (!object && !factory) return undefined;

  const maker = MAKES_APP.test(text) ? text : (all.find((each) => MAKES_APP.test(each)) ?? '');
  const isAsgi = new RegExp(String.raw`\b(${ASGI})\(`).test(maker);
  const reason = `${path} has the app`;
  if (preparesInMain(text) && !path.includes('/') && !/\bSocketIO\(/.test(maker)) {
    return { command: `python ${shellWord(path)}`, reason: `${reason}, and prepares it when it is run`, listens: true };
  }
  const { folder, name } = importPathOf(path, code);
  if (isAsgi) {
    const flags = `${factory ? ' --factory' : ''}${folder ? ` --app-dir ${shellWord(folder)}` : ''}`;
    return { command: `uvicorn ${shellWord(name)}:${object ?? factory}${flags}`, reason, listens: true };
  }
  const target = factory ? shellWord(`${name}:${factory}()`) : `${shellWord(name)}:${object}`;
  return { command: gunicorn(target, folder), reason, listens: true };
}

/** One process with threads, as many apps keep state in memory. `WEB_CONCURRENCY` gives more. */
export const gunicorn = (target: string, folder: string) =>
  `gunicorn ${target} --threads 16${folder ? ` --pythonpath ${shellWord(folder)}` : ''}`;

/** Whether a script does more than start its server, such as making its tables, which an import would pass over. */
function preparesInMain(text: string): boolean {
  const block = MAIN_BLOCK.exec(text)?.[1]?.replace(/#.*/g, '') ?? '';
  const calls = Array.from(block.matchAll(/(?<!\w)(\w+)\(/g), ([, name = '']) => name);
  return calls.includes('run') && calls.some((name) => !/^(run|int|str|bool|print|get|getenv|lower|info)$/.test(name));
}

/** A module's name, and the folder to import it from: its own if it imports its neighbours by their bare names. */
function importPathOf(path: string, code: Project['code']) {
  const parts = path.replace(/(\/__init__)?\.py$/, '').split('/');
  const imported = Array.from((code.get(path) ?? '').matchAll(/^(?:from|import) (\w+)/gm), ([, name]) => name);
  const paths = [...code.keys()];
  const holds = (prefix: string) =>
    imported.some((name) =>
      paths.some((each) => each === `${prefix}${name}.py` || each.startsWith(`${prefix}${name}/`)),
    );
  const depths = parts.map((_, depth) => depth);
  const found = depths.find((depth) => holds(parts.slice(0, depth).join('/').replace(/.$/, '$&/')));
  const depth = found ?? (parts[0] === 'src' && parts.length > 2 ? 1 : 0);
  return { folder: parts.slice(0, depth).join('/'), name: parts.slice(depth).join('.') };
}
