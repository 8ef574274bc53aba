import { unescape as percentDecode } from 'node:querystring';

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

export function parsePattern(text: string): Pattern {
  const [, host, path] = /^(?:https?:\/\/([^/]+))?(\/.*)?$/is.exec(text) ?? [];
  if (host === undefined && path === undefined) throw new UnusableLine('a path starts with / or https://');

  const names: string[] = [];
  const capture = (name: string, source: string) => {
    names.push(name);
    return `(${source})`;
  };
  // One placeholder to a segment and one `*` that crosses slashes, so that matching cannot backtrack far.
  const label = (part: string, any: string) => {
    const [, name, rest = ''] = /^:([a-z]\w*)(.*)$/is.exec(part) ?? [];
    if (name !== undefined && !rest.includes('*')) return capture(name, any) + literal(rest);
    if (part === '*') return any;
    if (part.includes('*')) throw new UnusableLine('only the last * may be part of a name');
    return literal(part);
  };

  const hostSource = host?.replace(/:\d+$/, '').split('.');
  const hostPart = hostSource?.map((part) => label(part.startsWith(':') ? part : part.toLowerCase(), '[^./]+'));
  const segments = (path ?? '').split('/').filter(Boolean);
  const splatAt = segments.findLastIndex((segment) => segment.includes('*'));
  const pathPart = segments.map((segment, index) => {
    if (index !== splatAt) return `/${label(segment, '[^/]+')}`;
    const [before = '', after = '', ...more] = segment.split(/\*+/);
    if (more.length > 0) throw new UnusableLine('a name may hold one *');
    const splat = capture('splat', '.*');
    return segment === '*' && index === segments.length - 1
      ? `(?:/${splat})?`
      : `/${literal(before)}${splat}${literal(after)}`;
  });

  const expression = new RegExp(`^${hostPart?.join('\\.') ?? ''}${pathPart.join('')}/?$`, 's');
  return (askedHost, askedPath) => {
    const match = expression.exec(host === undefined ? askedPath : askedHost + askedPath);
    return match ? Object.fromEntries(names.map((name, index) => [name, match[index + 1] ?? ''])) : undefined;
  };
}

/** Puts captures in place of their `:names`, encoded so that they cannot leave their part of a URL or header. */
export function fill(template: string, captures: Captures, encode = encodePath): string {
  return template.replace(/:([a-z]\w*)/gi, (whole, name: string) =>
    Object.hasOwn(captures, name) ? encode(captures[name] ?? '') : whole,
  );
}

const literal = (text: string) => decodePath(text).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
