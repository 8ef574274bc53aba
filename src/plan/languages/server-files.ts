import { relativeTo, type SourceFiles } from '../source-files.js';

const SERVER_FILE =
  /^([^/]+\.php|(app|main|manage|server|wsgi)\.py|go\.mod|config\.ru|pom\.xml|[^/]+\.csproj|server\.[cm]?[jt]s)$/;
const BACK_END = /^(server|backend|api)\/(package\.json|requirements\.txt|go\.mod|(server|index)\.ts)$/;

/**
 * A file that shows an app's folder to hold a server which cannot be started without being told how. A back end in a
 * subfolder counts only if the site is the whole folder.
 */
export function serverFileIn(files: SourceFiles, folder: string, site: string | undefined): string | undefined {
  const signs = site === folder ? [SERVER_FILE, BACK_END] : [SERVER_FILE];
  return files.below(folder).find((path) => signs.some((sign) => sign.test(relativeTo(folder, path))));
}
