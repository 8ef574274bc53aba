import picomatch from 'picomatch';
import { SETTINGS_FILE } from '../../plan/settings.js';
import { invalid } from '../../plan/source-files.js';

/** More would let one site's pattern backtrack for long enough to slow a gateway. */
const MAX_WILDCARDS = 3;

/** Whether `publicFiles` lists a path of the site: by name, by pattern, or by a folder that holds it. */
export function publicFileMatcher(patterns: string[], root: string): (path: string) => boolean {
  const matchers = patterns.map((written) => {
    if ((written.match(/\*+|\{/g) ?? []).length > MAX_WILDCARDS) {
      throw invalid(SETTINGS_FILE, `${written} in "publicFiles" has more than ${MAX_WILDCARDS} wildcards`);
    }
    const pattern = written.normalize('NFC').replace(/^\.?\/+|\/+$/g, '');
    if (pattern === '') throw invalid(SETTINGS_FILE, '"publicFiles" names no file. Write "**" to offer all of them');
    const matches = picomatch(pattern.replace(/[()|+\\[\]]/g, '\\$&'), { nonegate: true, noextglob: true, dot: true });
    return (path: string) => matches(path) || `${path}/`.startsWith(`${pattern}/`);
  });
  // People name a file as the site has it, or as their source does.
  return (path) => matchers.some((matches) => matches(path.slice(1)) || matches(`${root || 'public'}${path}`));
}
