import { unescape as percentDecode } from 'node:querystring';

const MAX_WILDCARDS = 1000;
const MAX_ENDING = 40;
const MAX_FILLED = 16;

/** What the placeholders of a pattern stood for, decoded. `*` is `splat`. */
export type Captures = Record<string, string>;

/** The left side of a rule. It takes a decoded path, and ignores a slash at the end. */
export type Pattern = (host: string, path: string) => Captures | undefined;

/** Thrown for a line that cannot be used. The message completes "Line N was skipped: ". */
export class UnusableLine extends Error {}

/** `path` in the form that sites and patterns use: decoded, NFC, and with single slashes. */
export const decodePath = (path: string) =>
  percentDecode(path)
    .normalize('NFC')
    .replace(/\/{2,}/g, '/');

export const encodePath = (path: string) => encodeURI(path).replace(/[?#]/g, encodeURIComponent);

/** Returns a parser for the patterns of one file. Its limits keep any one site from slowing the gateway for all. */
export function patternParser(): (text: string) => Pattern {
  let wildcards = 0;
  return (text) => {
    const [, origin, path] = /^(?:https?:\/\/([^/]+))?(\/.*)?$/is.exec(text) ?? [];
    if (origin === undefined && path === undefined) throw new UnusableLine('a path starts with / or https://');
    const host = origin?.replace(/:\d+$/, '').toLowerCase();
    if (!/\*|(^|[./]):[a-z]/i.test(`${host ?? ''}${path ?? ''}`)) return exact(host, path ?? '');
    if (++wildcards > MAX_WILDCARDS) throw new UnusableLine('the limit is 1,000 paths with * or a placeholder');
    return wildcard(host, (path ?? '').replace(/([/*])\1+/g, '$1'));
  };
}

function exact(host: string | undefined, text: string): Pattern {
  const path = decodePath(text).replace(/\/$/, '');
  const withSlash = `${path}/`;
  return (askedHost, askedPath) =>
    (askedPath === path || askedPath === withSlash) && (host ?? askedHost) === askedHost ? {} : undefined;
}

/** One placeholder to a segment and one `*` that crosses slashes, so that matching cannot backtrack far. */
function wildcard(host: string | undefined, path: string): Pattern {
  const names: string[] = [];
  const capture = (name: string, source: string) => {
    names.push(name);
    return `(${source})`;
  };
  const label = (part: string, anything: string) => {
    if (part === '*') return anything;
    if (part.includes('*')) throw new UnusableLine('only the last * may be part of a name');
    const [, name, rest = ''] = /^:([a-z]\w*)(.*)$/is.exec(part) ?? [];
    return name === undefined ? literal(part) : capture(name, anything) + ending(rest);
  };

  const star = path.lastIndexOf('*');
  const segments = (star < 0 ? path : path.slice(0, star)).split('/');
  const beforeStar = star < 0 ? '' : (segments.pop() ?? '');
  const afterStar = path.slice(star + 1).replace(/\/$/, '');
  let source = (host?.split('.') ?? []).map((part) => label(part, '[^./]+')).join('\\.');
  for (const segment of segments.filter(Boolean)) source += `/${label(segment, '[^/]+')}`;
  if (star >= 0) {
    if (/^:[a-z]|\*|\/:[a-z]/i.test(beforeStar + afterStar))
      throw new UnusableLine('only plain text may stand beside or after *');
    const splat = `/${literal(beforeStar)}${capture('splat', '.*')}${ending(afterStar)}`;
    source += beforeStar || afterStar ? splat : `(?:${splat})?`;
  }

  const expression = new RegExp(`^${source}/?$`, 's');
  return (askedHost, askedPath) => {
    const match = expression.exec(host === undefined ? askedPath : askedHost + askedPath);
    return match ? Object.fromEntries(names.map((name, index) => [name, match[index + 1] ?? ''])) : undefined;
  };
}

function ending(text: string): string {
  if (text.length > MAX_ENDING)
    throw new UnusableLine(`at most ${MAX_ENDING} characters may follow * or a placeholder`);
  return literal(text);
}

/** Puts captures in place of their `:names`, encoded so that they cannot leave their part of a URL or header. */
export function fill(template: string, captures: Captures, encode = encodePath): string {
  let filled = 0;
  return template.replace(/:([a-z]\w*)/gi, (whole, name: string) =>
    Object.hasOwn(captures, name) && filled++ < MAX_FILLED ? encode(captures[name] ?? '') : whole,
  );
}

const literal = (text: string) => decodePath(text).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
