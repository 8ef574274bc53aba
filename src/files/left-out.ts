import { shellWord } from './shell-word.js';

/** What file managers and archivers drop into folders. */
const JUNK = /(^|[/\\])(__MACOSX([/\\]|$)|(\.DS_Store|\._[^/\\]*|Icon\r|[Tt]humbs\.db|ehthumbs\.db|[Dd]esktop\.ini)$)/;
const HISTORY = /^\.(git|hg|svn)$/;
const ENV = /^\.env/;
const NOT_TO_IMPORT = /\.(example|sample|template|dist)$|\.envrc$|\.d\.ts$/;

export const isJunk = (path: string) => JUNK.test(path);

/** Whether a file or folder of this name is left out of every upload that does not ask for it. */
export const isUnwanted = (name: string) => name === 'node_modules' || HISTORY.test(name) || ENV.test(name);

/** The command that imports an env file, given its path in the upload. */
export type ImportCommand = (path: string) => string;

const importFromHere: ImportCommand = (path) =>
  `shiponce env import ${shellWord(path.startsWith('-') ? `./${path}` : path)}`;

/** Gathers what an upload leaves out, to tell the user. */
export class LeftOut {
  readonly paths = new Set<string>();
  /** The env files among them whose public variables are uploaded. */
  readonly inPart = new Set<string>();

  /** Whether the file is junk, unwanted or in an unwanted folder. */
  takes(path: string): boolean {
    if (isJunk(path)) return true;
    const names = path.split('/');
    const unwanted = names.findIndex(isUnwanted);
    if (unwanted >= 0) this.paths.add(names.slice(0, unwanted + 1).join('/'));
    return unwanted >= 0;
  }

  notes(wrapper = '', importCommand = importFromHere): string[] {
    const paths = Array.from(this.paths, (path) =>
      path.startsWith(wrapper) ? path.slice(wrapper.length) : path,
    ).sort();
    const nameOf = (path: string) => path.slice(path.lastIndexOf('/') + 1);
    const env = paths.filter((path) => ENV.test(nameOf(path)) && !NOT_TO_IMPORT.test(path));
    const others = new Set(paths.map(nameOf).filter((name) => isUnwanted(name) && !ENV.test(name)));
    const notes = env
      .slice(0, 10)
      .map((path) =>
        this.inPart.has(wrapper + path)
          ? `${path} was left out but for its public variables, as it may hold secrets. To use the others: ${importCommand(path)}`
          : `${path} was left out, as it may hold secrets. To use its values: ${importCommand(path)}`,
      );
    return others.size > 0 ? [`Left out: ${[...others].join(', ')}.`, ...notes] : notes;
  }
}
