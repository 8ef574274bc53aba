import { parseHeaders } from './headers.js';
import { parseRedirects } from './redirects.js';

const PARSERS = { _redirects: parseRedirects, _headers: parseHeaders };

/** The files at a site's root that the gateway reads as rules. */
export const RULE_FILES = ['_redirects', '_headers'] as const;

/** A line for the build log about each part of a rule file that the gateway will not use. */
export const ruleNotes = (name: (typeof RULE_FILES)[number], bytes: Uint8Array): string[] =>
  PARSERS[name](bytes).notes.map((note) => `${name}: ${note}`);
