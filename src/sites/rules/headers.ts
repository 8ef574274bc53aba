import { readLines } from './lines.js';
import { fill, type Pattern, patternParser, UnusableLine } from './pattern.js';

export interface HeaderRule {
  path: Pattern;
  /** Lowercase names. A null value removes what earlier rules, or the gateway, set. */
  headers: [name: string, value: string | null][];
}

/** Netlify's way to protect paths: `Basic-Auth: name:password other:password`. It is never sent on. */
export const BASIC_AUTH = 'basic-auth';

const MAX_BYTES_FOR_A_PATH = 32 * 1024;

/** Headers that describe the bytes on the wire, which only the gateway knows. */
const FRAMING =
  /^(connection|content-length|content-range|date|etag|http2-settings|keep-alive|proxy-connection|te|trailer|transfer-encoding|upgrade)$/;
const HEADER = /^(?:!\s*([\w-]+)|([\w-]+)\s*:((?:\t|\P{Cc})*))$/u;

/** Reads a `_headers` file: a path on one line, then `Name: value` or `! Name` on the lines below it. */
export function parseHeaders(bytes: Uint8Array): { rules: HeaderRule[]; notes: string[] } {
  const rules: HeaderRule[] = [];
  const parsePattern = patternParser();
  let current: HeaderRule | undefined;
  const notes = readLines(bytes, (line) => {
    if (/^(\/|https?:\/\/)/i.test(line)) {
      // If this path is unusable, its headers must not fall to the path before it.
      current = undefined;
      current = { path: parsePattern(line), headers: [] };
      rules.push(current);
      return;
    }
    const [, removed, set, value] = HEADER.exec(line) ?? [];
    const name = (removed ?? set)?.toLowerCase();
    if (name === undefined) {
      if (!line.includes(':')) current = undefined;
      throw new UnusableLine('write a path that starts with /, or a header as "Name: value"');
    }
    if (!current) throw new UnusableLine('a header needs a path on a line above it');
    if (FRAMING.test(name)) throw new UnusableLine(`the gateway sets ${name} itself`);
    // Node writes header text one byte to a character.
    current.headers.push([name, value === undefined ? null : Buffer.from(value.trim()).toString('latin1')]);
  });
  return { rules, notes };
}

/** The values of each header that the rules name for this path. An empty list means that it is removed. */
export function headersFor(rules: HeaderRule[], host: string, path: string): Map<string, string[]> {
  const headers = new Map<string, string[]>();
  let room = MAX_BYTES_FOR_A_PATH;
  for (const rule of rules) {
    const captures = rule.path(host, path);
    if (!captures) continue;
    for (const [name, value] of rule.headers) {
      const values = headers.get(name) ?? [];
      headers.set(name, values);
      if (value === null) values.length = 0;
      else if (name === BASIC_AUTH) values.push(value);
      else if (room > 0) {
        const filled = fill(value, captures);
        room -= name.length + filled.length;
        values.push(filled);
      }
    }
  }
  return headers;
}
