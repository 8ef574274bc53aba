import { ShiponceError } from '../errors/error.js';
import type { SourceFiles } from '../plan/source-files.js';
import { MAX_RULE_FILE_BYTES } from './rules/lines.js';
import { mayHoldPasswords } from './rules/notes.js';

/** With the names that editors and other systems give `_headers` by accident. */
const MAY_SET_HEADERS = /(^|\/)(_headers(\.txt)?|netlify\.toml)$/i;
const OTHER_PEOPLES = /(^|\/)(node_modules|vendor|tests?|fixtures|examples?)\//;

export const isBelow = (folder: string, path: string) => folder === '' || path.startsWith(`${folder}/`);

/** The files that ask for a `Basic-Auth` password, among those whose paths `counts` accepts. */
export async function passwordFiles(files: SourceFiles, counts: (path: string) => boolean): Promise<string[]> {
  const found: string[] = [];
  for (const path of files.manifest.keys()) {
    if (!MAY_SET_HEADERS.test(path) || !counts(path)) continue;
    if (mayHoldPasswords(await files.bytes(path, MAX_RULE_FILE_BYTES + 1))) found.push(path);
  }
  return found;
}

/** Whether the file is in the app's folder, and not in a dependency or a sample there. */
export const belongsTo = (folder: string, path: string) =>
  isBelow(folder, path) && !OTHER_PEOPLES.test(path.slice(folder.length));

/**
 * Throws if the source asks for a `Basic-Auth` password that a server would not get, since only static sites apply them.
 * `appFolders` are the folders of the web services that are servers. `siteFolders` are those of the static sites: one
 * that lies inside a server's folder keeps its own passwords.
 */
export async function refuseUnappliedPasswords(
  source: SourceFiles,
  appFolders: string[],
  siteFolders: string[] = [],
): Promise<void> {
  const coversServer = (path: string) =>
    appFolders.some((app) => {
      const isAbove = `${app}/`.startsWith(path.slice(0, path.lastIndexOf('/') + 1));
      const inSite = siteFolders.some((site) => site.length > app.length && isBelow(site, path));
      return isAbove || (belongsTo(app, path) && !inSite);
    });
  const [path] = await passwordFiles(source, coversServer);
  if (path === undefined) return;
  throw new ShiponceError(
    'password_not_applied',
    `${path} asks for a Basic-Auth password, which only static sites get. This app runs a server, which would have ` +
      'been public, so nothing was published. Remove the Basic-Auth lines, and either set the project\'s access to "password" ' +
      'or check the password in the app.',
  );
}
