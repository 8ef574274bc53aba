import type { Rules } from '../../contract/site.js';
import { BASIC_AUTH, type HeaderRule, headersFor, parseHeaders } from '../../sites/rules/headers.js';
import { decodePath } from '../../sites/rules/pattern.js';
import { parseRedirects, type RedirectRule, targetOf } from '../../sites/rules/redirects.js';
import { sendPage, sendRedirect } from '../serving/pages.js';
import type { Visit } from '../serving/visit.js';

const MAX_PATH_LENGTH = 2048;
const parsed = new WeakMap<Rules, { redirects: RedirectRule[]; headers: HeaderRule[] }>();

/** Applies a server's redirects, and notes the headers for its answer. Returns true if it has answered the visit. */
export function applyRules(visit: Visit, rules: Rules): boolean {
  const { redirects, headers } = parsed.get(rules) ?? {
    redirects: parseRedirects(Buffer.from(rules.redirects ?? '')).rules,
    headers: parseHeaders(Buffer.from(rules.headers ?? '')).rules,
  };
  parsed.set(rules, { redirects, headers });
  const [rawPath = ''] = visit.innerTarget.split('?', 1);
  const query = visit.innerTarget.slice(rawPath.length);
  const path = decodePath(rawPath);
  if (path.length > MAX_PATH_LENGTH || /\p{Cc}/u.test(path)) {
    sendPage(visit, path.length > MAX_PATH_LENGTH ? 'tooLong' : 'badRequest');
    return true;
  }

  for (const rule of redirects) {
    const target = targetOf(rule, visit.host, path, query);
    // Patterns ignore a final slash, so a rule that only adds one would loop.
    if (target === undefined || decodePath(target) === path) continue;
    const location = /^\/(?!\/)/.test(target) ? visit.prefix + target : target;
    const keepsQuery = rule.query.length === 0 && !target.includes('?');
    sendRedirect(visit, rule.status, keepsQuery ? location.replace(/(?=#)|$/, () => query) : location);
    return true;
  }
  visit.ruledHeaders = headersFor(headers, visit.host, path);
  visit.ruledHeaders.delete(BASIC_AUTH);
  return false;
}

/** An app's headers with those of its rules, which replace the app's own of the same name, but for cookies. */
export function withRuledHeaders(raw: string[], { ruledHeaders: ruled }: Visit): string[] {
  if (!ruled?.size) return raw;
  // The app's own encoding describes the bytes that it sends.
  const replaces = (name: string) => ruled.has(name) && name !== 'set-cookie' && name !== 'content-encoding';
  const kept = raw.filter((_, index) => !replaces((raw[index - (index % 2)] as string).toLowerCase()));
  for (const [name, values] of ruled) {
    if (name === 'set-cookie') kept.push(...values.flatMap((value) => [name, value]));
    else if (replaces(name) && values.length > 0) kept.push(name, values.join(', '));
  }
  return kept;
}
