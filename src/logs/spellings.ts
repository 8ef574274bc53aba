import { escape as percentEncode } from 'node:querystring';

const hex = (character: string, digits: number) => (character.codePointAt(0) ?? 0).toString(16).padStart(digits, '0');

const NAMED: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const NAMED_IN_NODE: Record<string, string> = { ...NAMED, '\b': '\\b', '\f': '\\f' };

function pythonEscape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  if (code > 0xffff) return `\\U${hex(character, 8)}`;
  return NAMED[character] ?? (code > 0xff ? `\\u${hex(character, 4)}` : `\\x${hex(character, 2)}`);
}

const percent = (character: string) => `%${hex(character, 2).toUpperCase()}`;

const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
/** As Python's `json.dumps` writes by default. */
const inAsciiJson = (text: string) => inJson(text).replace(/[^ -~]/g, (unit) => `\\u${hex(unit, 4)}`);
const inNode = (text: string) =>
  text.replace(/\p{Cc}/gu, (control) => NAMED_IN_NODE[control] ?? `\\x${hex(control, 2).toUpperCase()}`);
const inPython = (text: string) => text.replace(/(?! )[\p{C}\p{Z}]/gu, pythonEscape);
const inAsciiPython = (text: string) => text.replace(/[^ -~]/gu, pythonEscape);
const inPythonBytes = (text: string) => inAsciiPython(Buffer.from(text).toString('latin1'));

/** Inside a quoted string, or one within another. Quotes and backslashes need no care here: see `SecretFinder`. */
function quotedSpellings(text: string): string[] {
  const [json, node, python] = [inJson(text), inNode(text), inPython(text)];
  const once = [json, node, python, inAsciiJson(text), inAsciiPython(text), inPythonBytes(text)];
  return [...once, inNode(json), inPython(json), inAsciiJson(python)];
}

function urlSpellings(text: string): string[] {
  const component = percentEncode(text);
  const python = component.replace(/[!'()*]/g, percent);
  const url = new URL('http://host');
  url.password = text;
  url.search = `?${text}`;
  return [
    component,
    encodeURI(text),
    new URLSearchParams({ '': text }).toString().slice(1),
    url.password,
    url.search.slice(1),
    // Python's quote with no safe characters, with its default, and quote_plus
    python,
    python.replaceAll('%2F', '/'),
    python.replaceAll('%20', '+'),
  ];
}

/** A text as it is, and as Node, Python, JSON and URLs escape it. */
export function spellingsOf(text: string): Set<string> {
  if (/^[\w.-]*$/.test(text)) return new Set([text]);
  // A program is given its env as UTF-8.
  const received = text.toWellFormed();
  return new Set([received, ...quotedSpellings(received), ...urlSpellings(received)]);
}
