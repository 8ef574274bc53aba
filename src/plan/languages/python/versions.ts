import type { Toolchain, Wanted } from '../../recipe.js';
import type { Folder } from '../language.js';
import { lineFor, wantedIn } from '../toolchains.js';
import { textIn } from '../way.js';
import type { Project } from './project.js';

const PINS: [file: string, version: RegExp][] = [
  ['.python-version', /^[ \t]*(?:c?python[-@]?)?(3\.\d{1,2})\b/m],
  ['runtime.txt', /^[ \t]*python-(3\.\d{1,2})\b/m],
  ['.tool-versions', /^python[ \t]+(3\.\d{1,2})\b/m],
  ['mise.toml', /^python *= *["'](3\.\d{1,2})\b/m],
  ['Pipfile', /^python(?:_full)?_version *= *["'](3\.\d{1,2})\b/m],
];

/** The semver range for a specifier of PEP 440, or of Poetry. */
export function rangeOf(specifier: string): string {
  return specifier
    .slice(0, 200)
    .replace(/(?<=\d)(a|b|rc|\.dev|\.post)\d+/g, '')
    .replace(/!= *[\d.*]+/g, '')
    .replace(/~= *(\d+\.\d+)(\.\d+)?/g, (_, minor, patch) => (patch ? `~${minor}${patch}` : `^${minor}`))
    .replace(/===?/g, '')
    .replace(/> *(?=\d+\.\d+(?![.\d]))/g, '>=')
    .replaceAll(',', ' ');
}

async function wantedBy(folder: Folder, { pyproject }: Project): Promise<Wanted | undefined> {
  for (const [file, pattern] of PINS) {
    const version = pattern.exec(await textIn(folder, file))?.[1];
    if (version) return wantedIn(file, version);
  }
  const specifier = pyproject?.project?.['requires-python'] ?? pyproject?.tool?.poetry?.dependencies?.python;
  if (typeof specifier === 'string') return wantedIn('pyproject.toml', rangeOf(specifier));
  return wantedIn('.replit', /"python-(3\.\d{1,2})\b/.exec(await textIn(folder, '.replit'))?.[1]);
}

export async function pythonToolchain(folder: Folder, project: Project): Promise<Toolchain> {
  const wanted = await wantedBy(folder, project);
  // The default is not the newest, as the pinned packages of most apps have no wheels for that.
  const line = lineFor(['3.12', '3.13', '3.14', '3.11', '3.10', '3.9'], wanted);
  return {
    name: 'Python',
    wanted,
    preferred: line,
    build: { image: `python:${line}` },
    run: { image: `python:${line}-slim` },
    programs: ['python3'],
    howToGet: 'on Debian or Ubuntu run `apt install python3 python3-pip`, or see https://www.python.org/downloads/',
  };
}
