import { withoutComments } from '../mentions.js';
import { type SourceFiles, within } from '../source-files.js';

export interface Proxied {
  path: string;
  /** What the proxy does to the prefix: nothing, take it off, or something that a service's settings cannot say. */
  rewrite?: 'strip' | 'other';
}

const TYPES = ['js', 'mjs', 'cjs', 'ts', 'mts'];
const withTypes = (...names: string[]) => names.flatMap((name) => TYPES.map((type) => `${name}.${type}`));
const KEYED = [
  ...withTypes('vite.config', 'vue.config', 'webpack.config', 'astro.config', 'proxy.conf', 'src/proxy.conf'),
  ...['proxy.conf.json', 'src/proxy.conf.json', 'proxy.config.json', 'src/setupProxy.js'],
];
/** A path as the key of a proxy's entry, in a `context` list, or as the first argument of a middleware. */
const ENTRY =
  /['"`](\^?\/[^'"`\s]{1,200})['"`]\s*:\s*(?=[{\w'"`])|\bcontext['"]?\s*:\s*\[([^\]]{1,500})\]|(?:\buse|[pP]roxy\w{0,20})\(\s*(\[[^\]]{1,500}\]|['"]\/[^'"]{1,200}['"])/g;
const REMOTE = /^[\s\S]{0,200}?\b(?:https?|wss?):\/\/(?!127\.|0\.0\.0\.0|host\.docker)[\w-]+\.[\w.-]+/;
const REPLACE =
  /\.replace\(\s*(?:\/(?:\\.|[^/\\\n]){1,200}\/\w*|new RegExp\([^)]{1,200}\)|['"][^'"]{1,200}['"])\s*,\s*['"`]([^'"`]{0,200})['"`]|pathRewrite['"]?\s*:\s*\{\s*['"][^'"]{1,200}['"]\s*:\s*['"]([^'"]{0,200})['"]/;

/** The prefixes that a front end's development server passes on to a local back end. Its config is read, never run. */
export async function devProxyOf(files: SourceFiles, root: string): Promise<Proxied[]> {
  const read = async (names: string[]) => {
    const texts = await Promise.all(names.map((name) => files.text(within(root, name))));
    return texts.map(withoutComments);
  };
  const all = [
    ...(await read(KEYED)).flatMap(proxyEntries),
    ...(await read(withTypes('next.config'))).flatMap(nextRewrites),
  ];
  return all.filter(({ path }, index) => all.findIndex((other) => other.path === path) === index).slice(0, 20);
}

export function proxyEntries(config: string): Proxied[] {
  const entries = Array.from(config.matchAll(ENTRY))
    // The keys of a `pathRewrite` are paths too.
    .filter(({ index }) => !/pathRewrite['"]?\s*:\s*\{\s*$/.test(config.slice(Math.max(0, index - 60), index)));
  return entries.flatMap(({ 0: head, 1: key, 2: list, 3: argument, index }, position) => {
    const start = index + head.length;
    const body = config.slice(start, Math.min(entries[position + 1]?.index ?? config.length, start + 1000));
    const isProxy =
      /\btarget\b/.test(body) ||
      /^['"`](https?:|wss?:|\$\{)/.test(body) ||
      (/^\w/.test(body) && /\bproxy\s*:/.test(config.slice(Math.max(0, index - 300), index)));
    if (!isProxy || isRemote(body)) return [];
    const patterns = key
      ? [key]
      : Array.from((list ?? argument ?? '').matchAll(/['"]([^'"]+)['"]/g), ([, each = '']) => each);
    const replaced = REPLACE.exec(body);
    return patterns
      .flatMap(prefixesOf)
      .map((path) => ({ path, rewrite: rewriteOf(path, replaced?.[1] ?? replaced?.[2]) }));
  });
}

export function nextRewrites(config: string): Proxied[] {
  const rules = config.matchAll(
    /\bsource\s*:\s*['"`]([^'"`]{1,200})['"`]\s*,\s*destination\s*:([\s\S]{1,300}?)(?:,\s*\n|\}\s*[,\]]|$)/g,
  );
  return Array.from(rules).flatMap(([, source = '', destination = '']) => {
    if (/^\s*['"`]\//.test(destination) || isRemote(destination)) return [];
    const rest = /(?:\/\/[^/'"`]+|\}|\+\s*['"])(\/[^'"`]*)['"`]/.exec(destination)?.[1];
    const target = rest === undefined ? undefined : (prefixesOf(rest)[0] ?? '');
    return prefixesOf(source).map((path) => ({ path, rewrite: rewriteOf(path, target) }));
  });
}

const isRemote = (text: string) => REMOTE.test(text) && !/localhost|127\.0\.0\.1/.test(text.slice(0, 300));

function rewriteOf(path: string, replacement: string | undefined): Proxied['rewrite'] {
  const to = replacement?.replace(/\/$/, '');
  return to === undefined || to === path ? undefined : to === '' ? 'strip' : 'other';
}

/** The whole segments at the start of a pattern such as `/api/*`, `/api/:rest*` or `^/(api|auth)/.*`. */
function prefixesOf(pattern: string): string[] {
  const plain = pattern.replace(/^\^/, '').replaceAll('\\', '');
  const choices = /^\/\((?:\?:)?([\w.|-]+)\)/.exec(plain)?.[1];
  return (choices ? choices.split('|').map((name) => `/${name}`) : [plain]).flatMap(
    (each) => /^(\/[\w~-]+(\.[\w~-]+)*)+/.exec(each)?.[0] ?? [],
  );
}
