import { posix } from 'node:path';
import type { Rules } from '../../contract/site.js';
import type { Warning } from '../../contract/warnings.js';
import { messageOf, ShiponceError } from '../../errors/error.js';
import { folderOf, foldersUpFrom, type SourceFiles, within } from '../../plan/source-files.js';
import { takesAll } from '../open.js';
import { belongsTo, isBelow, passwordFiles } from '../passwords.js';
import { listed } from '../reading.js';
import type { Candidate } from '../review.js';
import { pairHasher, pairsIn } from './credentials.js';
import { parseHeaders } from './headers.js';
import { HOSTS } from './hosts.js';
import { MAX_RULE_FILE_BYTES, readLines } from './lines.js';
import { mayHoldPasswords, RULE_FILES, ruleNotes } from './notes.js';
import { parseRedirects } from './redirects.js';

/** Every gateway holds these rules of every site in memory. */
export const MAX_STORED_BYTES = 64 * 1024;
const MAX_PASSWORDS = 100;
const PASSWORD_LINE = /^basic-auth\s*:(.*)/is;

interface Gathered {
  rules: Rules;
  warnings: Warning[];
  /** The files that the rules came from. */
  used: string[];
}

/**
 * Checks the rule files in the site's folder, and collects the rules that the source states anywhere else: beside the
 * site, above it, and for other hosts. Throws rather than leave a password unapplied.
 */
export async function gatherRules(candidate: Candidate, mount: string): Promise<Gathered> {
  const { root, appFolder, omit = [] } = candidate;
  const isBuilt = candidate.output.digest !== candidate.source.digest;
  const source = candidate.source.without(omit);
  const output = isBuilt ? candidate.output : source;
  const read = (files: SourceFiles, path: string) => files.bytes(path, MAX_RULE_FILE_BYTES + 1);
  const notes: string[] = [];
  /** The contents that are applied already. A build often copies a rule file into the site. */
  const applied: Buffer[] = [];
  for (const name of RULE_FILES) {
    const bytes = await read(output, within(root, name));
    notes.push(...ruleNotes(name, bytes));
    applied.push(bytes);
  }
  const hasOwnPasswords = applied.some(mayHoldPasswords);

  const near = [
    ...(isBuilt ? ['public', 'static'].map((name) => within(appFolder, name)) : foldersUpFrom(root)),
    appFolder,
  ];
  const folders = new Set([...near.filter((folder) => isBelow(appFolder, `${folder}/`)), ...foldersUpFrom(appFolder)]);
  const redirects: string[] = [];
  const headers: string[] = [];
  const used: string[] = [];
  const looked = new Set<string>();
  let room = MAX_STORED_BYTES;

  for (const name of [...RULE_FILES, ...Object.keys(HOSTS)]) {
    for (const folder of folders) {
      const path = within(folder, name);
      if (!source.has(path)) continue;
      looked.add(path);
      const bytes = await read(source, path);
      if (applied.some((each) => each.equals(bytes))) continue;
      applied.push(bytes);

      const found = rulesIn(path, bytes, posix.basename(root));
      const size = sizeOf(found);
      // Rules above the app speak of the whole project's paths, of which a mounted site has only some.
      const isShared = mount !== '' && !isBelow(appFolder, path);
      if (isShared) found.headers = found.headers.filter(([pattern = '']) => reaches(pattern, mount));
      if (isShared) found.redirects = [];
      if (size > room) {
        if (mayHoldPasswords(bytes)) throw unapplied(path, 'rules from outside the site are limited to 64 KB');
        notes.push(`${path}: all of it, as rules from outside the site are limited to 64 KB. Move them into the site.`);
        continue;
      }
      if (found.toServer.length > 0 && !candidate.otherPaths?.length) throw needsServer(path, found.toServer);
      room -= size;
      notes.push(...found.notes);
      redirects.push(...found.redirects);
      headers.push(...found.headers.flat());
      if (size > 0) used.push(path);
    }
  }

  const strays = await passwordFiles(output, (path) => isBelow(root, path) && (isBuilt || !looked.has(path)));
  for (const path of strays) {
    const bytes = await read(output, path);
    if (!applied.some((each) => each.equals(bytes)))
      throw unapplied(path, 'it is not read in that place or by that name');
  }
  const isOurs = (path: string) =>
    folders.has(folderOf(path)) ||
    (belongsTo(appFolder, path) && (!candidate.otherPaths?.length || isBelow(within(appFolder, 'src'), path)));
  const [lost] = hasOwnPasswords ? [] : await passwordFiles(source, (path) => !looked.has(path) && isOurs(path));
  if (lost !== undefined) throw unapplied(lost, 'it is not read in that place or by that name');

  const isLast = (line: string) => Number(parseRedirects(Buffer.from(line)).rules.some(takesAll));
  const ordered = [...new Set(redirects)].map((line) => ({ line, last: isLast(line) })).sort((a, b) => a.last - b.last);
  const rules = {
    redirects: ordered.map(({ line }) => line).join('\n') || undefined,
    headers: (await withHashedPasswords(headers)).join('\n') || undefined,
  };
  // Each file is within the limits alone, but together they may not be.
  ruleNotes('_headers', Buffer.from(rules.headers ?? ''));
  notes.push(...ruleNotes('_redirects', Buffer.from(rules.redirects ?? '')));
  return { rules, used, warnings: notApplied(notes) };
}

export function notApplied(notes: string[]): Warning[] {
  const message = `These rules are not applied. ${listed(notes, 10).replaceAll('., ', '. ')}`;
  return notes.length > 0 ? [{ code: 'rules_not_applied', message }] : [];
}

export const sizeOf = ({ redirects, headers }: { redirects: string[]; headers: string[][] }) =>
  [redirects, ...headers].reduce((size, lines) => lines.reduce((sum, line) => sum + line.length + 1, size), 0);

/** The usable rules of one file, as lines, and a note for each of the others. Far too many to store are left unchecked. */
export function rulesIn(path: string, bytes: Buffer, siteFolder: string) {
  const name = posix.basename(path);
  const found = {
    redirects: [] as string[],
    headers: [] as string[][],
    toServer: [] as string[],
    notes: [] as string[],
  };
  if (name === '_redirects' || name === '_headers') {
    found.notes = ruleNotes(name, bytes, path);
    if (bytes.length > 2 * MAX_STORED_BYTES) return { ...found, redirects: [bytes.toString()] };
    readLines(bytes, (line) => {
      if (name === '_redirects') {
        if (parseRedirects(Buffer.from(line)).notes.length === 0) found.redirects.push(line);
      } else if (/^(\/|https?:\/\/)|^[^!:][^:]*$/i.test(line)) found.headers.push([line]);
      else found.headers.at(-1)?.push(line);
    });
    found.headers = found.headers.map((block) => usableLines(block, () => {}));
    return found;
  }

  const skipped: string[] = [];
  try {
    const translated = HOSTS[name]?.(new TextDecoder().decode(bytes), siteFolder);
    skipped.push(...(translated?.skipped ?? []));
    found.toServer = translated?.toServer ?? [];
    if (translated && sizeOf(translated) > 2 * MAX_STORED_BYTES) return { ...found, ...translated };
    found.headers = (translated?.headers ?? []).map((block) => usableLines(block, (note) => skipped.push(note)));
    found.redirects = (translated?.redirects ?? []).filter((line) => {
      const [note] = parseRedirects(Buffer.from(line)).notes;
      if (note) skipped.push(`${line.split(' ', 1)} (${reasonIn(note)})`);
      return !note;
    });
  } catch (error) {
    // A parser's message may quote the file, which may hold a password.
    const place = error instanceof Error && 'line' in error ? ` at line ${error.line}` : '';
    skipped.push(
      `all of it (${mayHoldPasswords(bytes) || place ? `it is not valid${place}` : messageOf(error).replace(/\s+/g, ' ').slice(0, 200)})`,
    );
  }
  const losesHeaders = skipped.some((note) =>
    /^(all of it|context$|entry \d+ of (headers|routes)|the header)/.test(note),
  );
  if (losesHeaders && mayHoldPasswords(bytes)) throw unapplied(path, `this part is not usable: ${listed(skipped, 3)}`);
  if (skipped.length > 0) found.notes.push(`${path}: ${listed(skipped, 10)}.`);
  return found;
}

const reasonIn = (note: string) => note.replace(/^Line \d+ was skipped: |\.$/g, '');

/** A block of `_headers` without the lines that would be skipped. */
function usableLines([pattern = '', ...lines]: string[], skip: (note: string) => void): string[] {
  const usable = lines.filter((line) => {
    const [note] = parseHeaders(Buffer.from(`${pattern}\n${line}`)).notes;
    if (note && !line.startsWith('!')) skip(`the header ${line.split(':', 1)} of ${pattern} (${reasonIn(note)})`);
    return !note;
  });
  return usable.length > 0 ? [pattern, ...usable] : [];
}

/** Whether a pattern can match a path at or below the mount. */
function reaches(pattern: string, mount: string): boolean {
  const path = pattern.replace(/^https?:\/\/[^/]*/i, '');
  const fixed = path.replace(/[*:].*/, '');
  return `${fixed}/`.startsWith(`${mount}/`) || (fixed !== path && mount.startsWith(fixed));
}

async function withHashedPasswords(lines: string[]): Promise<string[]> {
  const pairsOf = (line: string) => pairsIn(PASSWORD_LINE.exec(line)?.[1] ?? '');
  if (new Set(lines.flatMap(pairsOf)).size > MAX_PASSWORDS) {
    throw unapplied('The source', `rules from outside the site may hold ${MAX_PASSWORDS} passwords`);
  }
  const hash = pairHasher();
  const stored: string[] = [];
  for (const line of lines) {
    const hashed: string[] = [];
    for (const pair of pairsOf(line)) hashed.push(await hash(pair));
    stored.push(PASSWORD_LINE.test(line) ? `Basic-Auth: ${hashed.join(' ')}` : line);
  }
  return stored;
}

const unapplied = (path: string, reason: string) =>
  new ShiponceError(
    'password_not_applied',
    `${path} asks for a Basic-Auth password, but ${reason}. The pages would have been public, so nothing was published. ` +
      'Put the rule in a file named _headers beside the index.html of the site, or in public/ if the site is built.',
  );

const needsServer = (path: string, rewrites: string[]) =>
  new ShiponceError(
    'server_code_needed',
    `${path} sends ${listed(rewrites)}, which only a server can run, so nothing was published. Move that code into a ` +
      'server, with a "start" script, a Dockerfile or a service in shiponce.json, or remove the rule.',
  );
