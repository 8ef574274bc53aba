import { unescape as percentDecode } from 'node:querystring';
import type { Target } from '../../routing/route.js';
import { encodePath } from '../../sites/rules/pattern.js';

/** A request's path and query, split where its service is mounted. */
export interface Match {
  target: Target;
  /** The service's path, encoded. Empty for `/`. */
  prefix: string;
  /** All that follows it, as the visitor wrote it. */
  rest: string;
}

/** What servers read in different ways. A path with none of it can be compared as it is. */
const UNUSUAL = /[%\\;#\x80-\xff]|\/[/.]/;

/**
 * Finds the service with the longest prefix of whole segments. A path is `ambiguous` if some servers would read it as
 * another service's, for instance because they take `%2F` for a slash.
 */
export function matchTarget(targets: Target[], url: string): Match | 'ambiguous' | undefined {
  const [first] = targets;
  if (first?.path === '/') return { target: first, prefix: '', rest: url };

  const mark = url.indexOf('?');
  const path = mark < 0 ? url : url.slice(0, mark);
  if (!UNUSUAL.test(path)) {
    const target = ownerOf(targets, path);
    const prefix = target ? prefixOf(target) : '';
    return target && { target, prefix, rest: url.slice(prefix.length) };
  }

  // An encoded slash stays within its segment here.
  const segments = path.split('/').filter(Boolean);
  const target = ownerOf(targets, `/${segments.map((part) => decode(part).replaceAll('/', '%2F')).join('/')}`);
  const strays = (reading: string[]) => reading.includes('..') || ownerOf(targets, `/${reading.join('/')}`) !== target;
  if (looseReadings(path, target?.path === '/').some(strays)) return 'ambiguous';
  if (!target) return undefined;
  const depth = target.path === '/' ? 0 : target.path.split('/').length - 1;
  const rest = path.replace(new RegExp(`^(?:/+[^/]+){${depth}}`), '') + url.slice(path.length);
  return { target, prefix: encodePath(prefixOf(target)), rest };
}

const prefixOf = (target: Target) => (target.path === '/' ? '' : target.path);

const ownerOf = (targets: Target[], path: string) =>
  targets.find(({ path: mount }) => mount === '/' || (path.startsWith(mount) && (path[mount.length] ?? '/') === '/'));

/** Some clients send UTF-8 unencoded, and Node reads it a byte to a character. */
const decode = (text: string) => percentDecode(Buffer.from(text, 'latin1').toString()).normalize('NFC');

/**
 * The segments that lenient servers see. Java's drop `;parameters`. URL parsers take a leading `//name` for a host, which
 * matters only at the root, as any other prefix is passed on with single slashes.
 */
function looseReadings(path: string, atRoot: boolean): string[][] {
  const spellings = [path, path.replace(/;[^/]*/g, '')];
  if (atRoot) spellings.push(path.replace(/^[/\\]{2,}[^/\\]*/, ''));
  return spellings.map((spelling) =>
    decode(spelling)
      .split(/[/\\#]/)
      .map((segment) => segment.replace(/;.*/s, ''))
      .filter((segment) => segment !== '' && segment !== '.'),
  );
}
