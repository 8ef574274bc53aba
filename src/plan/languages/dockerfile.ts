import type { Service } from '../../releases/service.js';
import { SETTINGS_FILE, type ServiceSettings } from '../settings.js';
import { invalid, type SourceFiles, within } from '../source-files.js';
import type { FolderPlan, Language } from './language.js';
import { inForeground } from './node/foreground.js';
import { emptyPackage } from './node/package-json.js';

const NAMES = ['Dockerfile', 'dockerfile', 'Containerfile'];

/** An image that the settings name, or that a Dockerfile builds. */
export const dockerfile: Language = {
  manifests: NAMES,
  async plan({ files, root, settings, notes }) {
    if (settings.image) {
      notes.push(`Running the image ${settings.image}.`);
      return { recipe: { type: 'image', image: settings.image }, ...commandsOf(settings) };
    }
    const path = dockerfileOf(files, root, settings);
    if (!path) return undefined;
    if (
      settings.dockerfile === undefined &&
      /^build:\s+(languages|buildpacks):/m.test(await files.text(within(root, 'heroku.yml')))
    ) {
      notes.push(`${path} is not used, since heroku.yml builds the app without it.`);
      return undefined;
    }
    if (settings.packages) notes.push(`Note: "packages" does not apply to a Dockerfile. Install them in ${path}.`);
    notes.push(`Building an image, since there is a ${path}.`);
    return { recipe: { type: 'dockerfile', context: root, dockerfile: path }, ...commandsOf(settings) };
  },
};

export function dockerfileOf(files: SourceFiles, root: string, settings: ServiceSettings): string | undefined {
  const { dockerfile: named, output } = settings;
  if (named === false || (named === undefined && output !== undefined)) return undefined;
  const found = (named === undefined ? NAMES : [named])
    .map((name) => within(root, name))
    .find((path) => files.has(path));
  if (!found && named !== undefined) {
    throw invalid(SETTINGS_FILE, `"dockerfile" is ${named}, and no such file was uploaded`);
  }
  return found;
}

/** Whether the last stage of a Dockerfile says what to run. */
export const hasOwnCommand = (text: string) =>
  /^[ \t]*(CMD|ENTRYPOINT)\b/im.test(text.split(/^[ \t]*FROM\s/im).at(-1) ?? '');

function commandsOf({ start, release }: ServiceSettings): Omit<FolderPlan, 'recipe'> {
  return { start: inImage(start), releaseCommand: inImage(release), launcher: { argv: [], cwd: '' }, program: start };
}

function inImage(script: string | undefined): Service['start'] {
  return script ? { argv: ['sh', '-c', inForeground(script, emptyPackage(''))], label: script, cwd: '' } : undefined;
}
