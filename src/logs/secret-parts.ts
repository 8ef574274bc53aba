import { unescape as percentDecode } from 'node:querystring';

/** Masking these would garble ordinary output and hide nothing. */
const NOT_SECRET = /^(.{0,3}|\d{1,5}|true|false|null|production|development|staging|test|info|warn|error|debug)$/is;
/** How often a part is taken apart again, as a URL in a field of JSON is. */
const DEPTH = 3;
const SECRET_NAME = /pass|pwd|secret|token|key|sig|auth|credential/i;

export const isWorthHiding = (text: string) => !NOT_SECRET.test(text.trim());

/** A value, and the pieces of it that a program may hold and print on their own. */
export function partsOf(value: string): Set<string> {
  const parts = new Set([value].filter(isWorthHiding));
  let latest = [...parts];
  for (let depth = 0; depth < DEPTH; depth++) {
    latest = latest
      .flatMap((text) => jsonFields(text) ?? [...passwordsOf(text), ...namedSecrets(text), ...keysIn(text)])
      .filter((part) => isWorthHiding(part) && !parts.has(part) && parts.add(part));
  }
  // Node prints a long string as one quoted piece for each line.
  for (const part of [...parts]) for (const line of part.split(/[\r\n]/)) parts.add(line.trim());
  return new Set([...parts].filter(isWorthHiding));
}

/** The strings and numbers at any depth of a JSON value. Undefined for any other text. */
function jsonFields(text: string): string[] | undefined {
  if (!/^\s*[[{"]/.test(text)) return undefined;
  const pending: unknown[] = [];
  try {
    pending.push(JSON.parse(text));
  } catch {
    return undefined;
  }
  const fields: string[] = [];
  for (const item of pending) {
    if (typeof item !== 'object') fields.push(String(item));
    else for (const child of Object.values(item ?? {})) pending.push(child);
  }
  return fields;
}

/** The password of a URL, as written and decoded, and as the HTTP Basic header carries it. */
export function passwordsOf(text: string): string[] {
  // `URL` refuses some that drivers accept, such as one with several hosts or a bare `/` in its password.
  const written = /^\s*[\w+.:-]+:\/\/([^:/]*):(.+)@/s.exec(text)?.slice(1);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return [written, url && [url.username, url.password]].flatMap(([user = '', password] = []) => {
    if (!password || !isWorthHiding(percentDecode(password))) return [];
    return [password, percentDecode(password), Buffer.from(percentDecode(`${user}:${password}`)).toString('base64')];
  });
}

/** From `?token=…` in a URL, or `Password=…;` in a connection string. */
function namedSecrets(text: string): string[] {
  return [/[?&#]/, /;/, /\s/].flatMap((separator) =>
    text.split(separator).flatMap((pair) => {
      const [, name = '', value = ''] = /^\s*([\w.-]{1,40}) ?=(.+)$/s.exec(pair) ?? [];
      return SECRET_NAME.test(name)
        ? [value.replace(/^(['"])(.*)\1$/s, '$2'), percentDecode(value.replaceAll('+', ' '))]
        : [];
    }),
  );
}

/** What looks like a key, as after `Bearer`, in a list of keys, or in the path of a webhook's URL. */
const keysIn = (text: string) =>
  (text.match(/[\w-]{16,}/g) ?? []).filter((word) => /\d/.test(word) && /[a-z]/i.test(word));
