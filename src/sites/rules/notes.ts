import { ShiponceError } from '../../errors/error.js';
import { parseHeaders } from './headers.js';
import { MAX_RULE_FILE_BYTES } from './lines.js';
import { parseRedirects } from './redirects.js';

const PARSERS = { _redirects: parseRedirects, _headers: parseHeaders };

/** The files at a site's root that the gateway reads as rules. */
export const RULE_FILES = ['_redirects', '_headers'] as const;

/**
 * A note about each part of a rule file that the gateway will not use. Throws where skipping a part
 * could leave a page without its password.
 */
export function ruleNotes(name: (typeof RULE_FILES)[number], bytes: Uint8Array, path: string = name): string[] {
  const notes = PARSERS[name](bytes).notes.map((note) => `${path}: ${note}`);
  if (name !== '_headers' || notes.length === 0 || !mayHoldPasswords(bytes)) return notes;
  throw new ShiponceError(
    'invalid_settings',
    `${notes[0]} That could leave pages without their Basic-Auth password, so nothing was published. Correct the file and publish again.`,
  );
}

/** A file past the limit is not read to its end. Zero bytes are dropped so that a file saved as UTF-16 counts too. */
export const mayHoldPasswords = (bytes: Uint8Array) =>
  bytes.length > MAX_RULE_FILE_BYTES ||
  new TextDecoder()
    .decode(bytes.filter(Boolean))
    .split(/[\r\n]/)
    .some((line) => !line.trimStart().startsWith('#') && /(^|[\s"'{,.])basic-auth(["']?\s*[:=]|\s|$)/i.test(line));
