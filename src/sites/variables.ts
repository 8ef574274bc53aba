import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { LRUCache } from 'lru-cache';
import type { Warning } from '../contract/warnings.js';
import { PUBLIC_NAME } from '../files/public-env.js';
import { isPrivate } from './files.js';
import { COMPRESSED, type File, forEachInTurns, MEDIA } from './reading.js';
import type { Tree } from './tree.js';

const ABOUT_THE_BUILD = /^(NODE_(ENV|VERSION|OPTIONS)|BASE_(URL|PATH)|TZ|LANG|HOST|PORT)$/;
/** Values that any site may hold by chance. */
const COMMON_VALUE =
  /^(production|development|staging|preview|default|enabled|disabled|localhost|undefined|password)$/i;
const MIN_LENGTH = 6;

/** By file and variables: the names of those whose values it holds. */
const known = new LRUCache<string, string[]>({ maxSize: 100_000, sizeCalculation: (names) => 1 + names.length });

/** Warns of each variable with no public prefix whose value is in what a build made. */
export async function exposedVariables(tree: Tree, env: Record<string, string>): Promise<Warning[]> {
  const entries = Object.entries(env);
  const publicValues = entries.filter(([name]) => PUBLIC_NAME.test(name)).map(([, value]) => value);
  const secrets = entries
    .filter(([name, value]) => !ABOUT_THE_BUILD.test(name) && !publicValues.includes(value))
    .filter(([, value]) => value.length >= MIN_LENGTH && !COMMON_VALUE.test(value))
    .map(([name, value]) => ({ name, forms: formsOf(value) }));
  if (secrets.length === 0) return [];

  const digest = createHash('sha256').update(JSON.stringify(entries)).digest('base64');
  const overlap = Math.max(...secrets.flatMap(({ forms }) => forms.map((form) => form.length)));
  async function namesIn({ hash }: File): Promise<string[]> {
    const names = new Set<string>();
    let window = Buffer.alloc(0);
    for await (const chunk of createReadStream(await tree.localPath(hash))) {
      window = Buffer.concat([window.subarray(-overlap), chunk]);
      for (const { name, forms } of secrets) if (forms.some((form) => window.includes(form))) names.add(name);
    }
    return [...names];
  }

  const places = new Map<string, string>();
  const files = tree.all().filter(({ path }) => !MEDIA.test(path) && !COMPRESSED.test(path) && !isPrivate(path));
  await forEachInTurns(files, async (file) => {
    const names = known.get(digest + file.hash) ?? (await namesIn(file));
    known.set(digest + file.hash, names);
    for (const name of names) places.set(name, places.get(name) ?? file.path.slice(1));
  });
  return [...places].sort().map(([name, path]) => ({
    code: 'variable_exposed',
    message:
      `The build put the value of ${name} into ${path}, where visitors can read it. If it is a secret, replace it with a ` +
      'new one, and use that only in a server. If it is meant to be public, give its name a prefix such as VITE_ or PUBLIC_.',
  }));
}

/** The value as it stands in text, in a string of any quotes, in HTML and in a URL. */
function formsOf(value: string): Buffer[] {
  const json = JSON.stringify(value).slice(1, -1);
  const unquoted = json.replaceAll('\\"', '"');
  const html = value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const url = encodeURIComponent(Buffer.from(value).toString());
  const forms = [value, json, unquoted, unquoted.replaceAll("'", "\\'"), html, html.replaceAll('"', '&quot;'), url];
  return [...new Set(forms)].map((form) => Buffer.from(form));
}
