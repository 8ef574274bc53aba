import { readLines } from './lines.js';
import { type Captures, fill, type Pattern, patternParser, UnusableLine } from './pattern.js';

export interface RedirectRule {
  from: Pattern;
  /** Query parameters that must be present, each with a value or a `:placeholder`. */
  query: [name: string, value: string][];
  to: string;
  /** 3xx redirects. Any other serves the file at `to` with that status. */
  status: number;
  /** Whether it applies even where the site has a file. */
  forced: boolean;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const ABSOLUTE = /^https?:\/\/[^/]/i;

export const isRedirect = (status: number) => REDIRECTS.includes(status);

/** Reads a `_redirects` file: `from [name=:value ...] to [status[!]]` on each line. */
export function parseRedirects(bytes: Uint8Array): { rules: RedirectRule[]; notes: string[] } {
  const rules: RedirectRule[] = [];
  const parsePattern = patternParser();
  const notes = readLines(bytes, (line) => rules.push(parseRule(line, parsePattern)));
  return { rules, notes };
}

function parseRule(line: string, parsePattern: (text: string) => Pattern): RedirectRule {
  const [from = '', ...words] = line.split(/\s#/, 1).join('').trim().split(/\s+/);
  const target = words.findIndex((word) => word.startsWith('/') || ABSOLUTE.test(word));
  const [to, code = '301', ...conditions] = target < 0 ? [] : words.slice(target);
  const query = words.slice(0, Math.max(target, 0)).map((word) => word.split('=', 2));
  if (to === undefined || query.some((pair) => pair.length < 2)) {
    throw new UnusableLine('write it as "/from /to 301", where the target starts with / or https://');
  }
  if (conditions.length > 0 || code.includes('=')) {
    throw new UnusableLine('conditions such as Country, Language, Role and Cookie are not supported');
  }
  const status = /^\d{3}!?$/.test(code) ? Number.parseInt(code, 10) : 0;
  if (!(isRedirect(status) || status === 200 || (status >= 400 && status < 600))) {
    throw new UnusableLine('the status must be 200, 301, 302, 303, 307, 308, 4xx or 5xx');
  }
  if (!isRedirect(status) && (ABSOLUTE.test(to) || to.startsWith('//'))) {
    throw new UnusableLine('proxying to another host is not supported, so redirect with 301 or 302');
  }
  return {
    from: parsePattern(from),
    query: query.map(([name = '', value = '']) => [name, value]),
    to: to.replace(/[^!-~]+/g, encodeURI),
    status,
    forced: code.endsWith('!'),
  };
}

/** Where the rule sends this request, encoded; undefined if it does not apply. */
export function targetOf(rule: RedirectRule, host: string, path: string, query: string): string | undefined {
  const captures: Captures | undefined = rule.from(host, path);
  if (!captures) return undefined;
  for (const [name, wanted] of rule.query) {
    const value = new URLSearchParams(query).get(name);
    if (value === null || (!wanted.startsWith(':') && value !== wanted)) return undefined;
    if (wanted.startsWith(':')) captures[wanted.slice(1)] = value;
  }
  const end = rule.to.search(/[?#]|$/);
  const target = fill(rule.to.slice(0, end), captures) + fill(rule.to.slice(end), captures, encodeURIComponent);
  // A capture that is empty or starts with a slash must not turn a path into another host's URL.
  return rule.to.startsWith('//') ? target : target.replace(/^\/+/, '/');
}
