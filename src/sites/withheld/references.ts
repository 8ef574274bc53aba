import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import { readHtml } from '../page/html.js';
import { type File, type LocalPath, MEDIA, PAGE, readStart } from '../reading.js';
import { decodePath } from '../rules/pattern.js';
import { type Reference, readScript, type Use } from './script.js';

interface Referring {
  references: Reference[];
  /** Whether it starts Python or Ruby in the browser, whose programs then import files that no script names. */
  interprets: boolean;
}

const MAX_READ_BYTES = 4 * 1024 * 1024;
const MAX_REFERENCES = 5000;
const INTERPRETER = /pyodide|pyscript|brython|skulpt|stlite|micropython|pygbag|ruby[.+-]\S{0,20}wasm/i;
export const FUNCTION_PATH = /^\/(api|\.netlify\/functions)\//;

const known = new LRUCache<string, Referring, () => Promise<Referring>>({
  maxSize: 32 * 1024 * 1024,
  sizeCalculation: ({ references }) => references.reduce((size, { address }) => size + 60 + address.length, 200),
  ignoreFetchAbort: true,
  fetchMethod: (_key, _stale, { context }) => context(),
});

/** The addresses on its own origin that a page, a script or any other text names. Remembered by content. */
export function referencesOf(localPath: LocalPath, file: File): Promise<Referring> {
  const isPage = PAGE.test(file.path);
  async function read(): Promise<Referring> {
    const text = new TextDecoder().decode(await readStart(localPath, file, MAX_READ_BYTES));
    const { references, code } = await (isPage ? readPage(text) : readScript(text));
    const distinct = new Map(references.filter(matters).map((each) => [each.use + each.address, each]));
    const loaded = references.filter(({ use }) => use === 'load').map(({ address }) => address);
    return {
      // Copied, since a part of a string keeps the whole file in memory.
      references: structuredClone([...distinct.values()].slice(0, MAX_REFERENCES)),
      interprets: INTERPRETER.test(`${loaded} ${code}`),
    };
  }
  return known.forceFetch(`${file.hash} ${isPage}`, { context: read });
}

/** Leaves out other origins, pictures and the links between pages, which are most of a large site's addresses. */
function matters({ address, use }: Reference): boolean {
  const path = address.replace(/[?#].*/s, '');
  if (path === '' || /^([a-z][a-z\d+.-]*:|\/\/)/i.test(path) || MEDIA.test(path) || PAGE.test(path)) return false;
  return use !== 'link' || /\.\w+$/.test(path) || FUNCTION_PATH.test(path);
}

async function readPage(text: string): Promise<{ references: Reference[]; code: string }> {
  const references: Reference[] = [];
  const scripts: string[] = [];
  for (const { name, attributes, text: inline } of (await readHtml(text)).elements) {
    if (name === 'script') scripts.push(inline);
    for (const [attribute, value] of Object.entries(attributes)) {
      const use = useOf(name, attribute, 'download' in attributes);
      if (attribute.startsWith('on')) scripts.push(value);
      else if (use && value.length <= 300) references.push({ address: value.trim(), use });
    }
  }
  const script = await readScript(scripts.join('\n;'));
  return { references: references.concat(script.references), code: script.code };
}

function useOf(element: string, attribute: string, isDownload: boolean): Use | undefined {
  if (/^(action|formaction|hx-(get|post|put|patch|delete))$/.test(attribute)) return 'call';
  if (element === 'a' && attribute === 'href') return isDownload ? 'download' : 'link';
  if (/^(script|link)$/.test(element) && /^(src|href)$/.test(attribute)) return 'load';
  return /^(src|href|url|config|data|data-(src|url|file|path|db|main)|(component|renderer)-url)$/.test(attribute)
    ? 'mention'
    : undefined;
}

/** The path in the site that an address means, seen from the file at `from`. */
export function resolveAddress(address: string, from: string): string {
  const path = decodePath(address.replace(/[?#].*/s, ''));
  return path.startsWith('*') ? path : posix.resolve(posix.dirname(from), path);
}

/** The files that an import of this path may mean. */
export const importCandidates = (path: string) => [
  path,
  ...['.js', '.ts', '.mjs', '.cjs', '.jsx', '.tsx', '.json', '/index.js', '/index.ts'].map((ending) => path + ending),
  path.replace(/\.js$/, '.ts'),
];
