import type { Rules } from '../../contract/site.js';
import { foldersUpFrom, type SourceFiles, within } from '../../plan/source-files.js';
import type { Service } from '../../releases/service.js';
import { takesAll } from '../open.js';
import type { Reviewing } from '../review.js';
import { MAX_STORED_BYTES, notApplied, rulesIn, sizeOf } from './gather.js';
import { HOSTS } from './hosts.js';
import { MAX_RULE_FILE_BYTES } from './lines.js';
import { RULE_FILES } from './notes.js';
import { isRedirect, parseRedirects } from './redirects.js';

/** The redirects and headers that a server's source states for other hosts. Rewrites are left to the server. */
export async function serverRulesOf(
  source: SourceFiles,
  { root, stripPath }: Pick<Service, 'root' | 'stripPath'>,
  { log, warn }: Pick<Reviewing, 'log' | 'warn'>,
): Promise<Rules | undefined> {
  const own = ['public', 'static', 'client/public'].map((name) => within(root, name));
  // Rules above it speak of whole paths, which a server whose path is stripped does not see.
  const folders = [...own, ...(stripPath ? [root] : foldersUpFrom(root))];
  const paths = [...RULE_FILES, ...Object.keys(HOSTS)].flatMap((name) => folders.map((folder) => within(folder, name)));
  const [redirects, headers, used, notes]: [string[], string[], string[], string[]] = [[], [], [], []];
  let room = MAX_STORED_BYTES;

  for (const path of paths.filter((each) => source.has(each))) {
    const found = rulesIn(path, await source.bytes(path, MAX_RULE_FILE_BYTES + 1), '');
    if (sizeOf(found) > room) {
      notes.push(`${path}: all of it, as a server's rules are limited to 64 KB.`);
      continue;
    }
    room -= sizeOf(found);
    const before = redirects.length + headers.length;
    const rewrites: string[] = [];
    for (const line of found.redirects) {
      const [rule] = parseRedirects(Buffer.from(line)).rules;
      // A rule for whatever has no file means nothing where there are no files.
      if (!rule || takesAll(rule)) continue;
      if (isRedirect(rule.status)) redirects.push(line);
      else rewrites.push(line.split(/\s/, 1).join());
    }
    headers.push(...found.headers.flat());
    notes.push(...found.notes);
    if (rewrites.length > 0)
      notes.push(
        `${path}: the rewrites of ${rewrites.slice(0, 10).join(', ')}, as the server answers those paths itself.`,
      );
    if (redirects.length + headers.length > before) used.push(path);
  }
  for (const warning of notApplied(notes)) warn(warning);
  if (used.length === 0) return undefined;
  log(`Applying the rules in ${used.join(', ')}.\n`);
  return { redirects: redirects.join('\n') || undefined, headers: headers.join('\n') || undefined };
}
