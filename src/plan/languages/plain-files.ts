import { ShiponceError } from '../../errors/error.js';
import { folderOf, type SourceFiles, within } from '../source-files.js';
import type { Language } from './language.js';
import { serverFileIn } from './server-files.js';

const SITE_FOLDERS = ['', 'public', 'dist', 'build', 'out', '_site', 'www', 'site', 'docs'];

/** Files with nothing to build or start. It comes last among the languages, and says why a folder cannot be published. */
export const plainFiles: Language = {
  manifests: [],
  async plan({ own, root, notes }) {
    const folder = own.real(findPlainSite(own, root));
    notes.push(
      `Serving ${folder || 'the files'} as a static site, since there is an index.html and nothing to build or start.`,
    );
    return { recipe: { type: 'files', folder }, isSite: true };
  },
};

function findPlainSite(files: SourceFiles, folder: string): string {
  const site = SITE_FOLDERS.map((name) => within(folder, name)).find((each) => files.has(within(each, 'index.html')));
  const server = serverFileIn(files, folder, site);
  if (server) {
    throw new ShiponceError(
      'nothing_to_publish',
      `${server} belongs to a server, whose source must not be served as a site. To run it, add a Dockerfile, or set ` +
        '"start" or "root" in shiponce.json. To serve files as they are, set "output" there to their folder.',
    );
  }
  if (site !== undefined) return site;

  const below = files.below(folder);
  const near = below.filter(
    (path) => /(^|\/)(index\.html?|package\.json|dockerfile)$/i.test(path) && folderOf(path) !== folder,
  );
  const misnamed = below.find((path) => folderOf(path) === folder && /\.html?$|dockerfile$/i.test(path));
  let advice = 'Publish the folder that holds one of them.';
  if (near.length > 0)
    advice = `There is ${near.slice(0, 5).join(', ')}: publish that folder, or set "root" in shiponce.json.`;
  if (misnamed)
    advice = `There is ${misnamed}: rename it, or set "output": "." in shiponce.json to serve the files as they are.`;
  const looked = files.has(within(folder, 'package.json'))
    ? 'package.json has no "start" or "build" script, and there is no index.html or Dockerfile'
    : 'There is no index.html, package.json or Dockerfile, and no app in another known language,';
  throw new ShiponceError('nothing_to_publish', `${looked} in ${folder ? `${folder}/` : 'the top folder'}. ${advice}`);
}
