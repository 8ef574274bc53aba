import { LeftOut } from '../../../files/left-out.js';
import { hasPublicPart, publicPartOf } from '../../../files/public-env.js';
import { wrapperOf } from '../../../files/wrapper.js';
import { IGNORE_FILES, IgnoreRules } from './ignore-rules.js';

export interface Selection {
  files: { path: string; content: Blob }[];
  /** Each file or whole folder that a rule left out, but for system junk. */
  leftOut: string[];
  /** Sentences for the user, such as how to import a `.env`. */
  notes: string[];
}

/** Applies the CLI's rules to files that a browser was given, and takes off a folder that wraps them all. */
export async function selectFiles(given: { path: string; file: Blob }[]): Promise<Selection> {
  const all = new Map(given.map(({ path, file }) => [path.normalize().replace(/^\.?\//, ''), file]));
  const unwanted = new LeftOut();
  const leftOut: string[] = [];
  const parts: [string, Blob][] = [];
  const folders = new Map<string, IgnoreRules | undefined>();

  async function withOwnRules(inherited: IgnoreRules, folder: string) {
    let rules = inherited;
    for (const name of IGNORE_FILES) {
      const file = all.get(folder + name);
      if (file) rules = await rules.with(folder, name, await file.text());
    }
    return rules;
  }

  /** The rules of the folder that holds the path, or undefined if the path is left out. */
  async function admit(path: string): Promise<IgnoreRules | undefined> {
    const folder = path.slice(0, path.lastIndexOf('/', path.length - 2) + 1);
    if (!folders.has(folder)) {
      const outer = await admit(folder);
      folders.set(folder, outer && (await withOwnRules(await outer.inside(folder), folder)));
    }
    const rules = folders.get(folder);
    const bare = path.replace(/\/$/, '');
    const verdict = rules?.verdict(path, bare.slice(folder.length));
    if (verdict === 'unwanted') unwanted.paths.add(bare);
    const file = verdict === 'unwanted' && !rules?.lists(path) && all.get(path);
    const part = file && hasPublicPart(path, file.size) && publicPartOf(await file.text());
    if (part) {
      unwanted.inPart.add(path);
      parts.push([path, new Blob([part])]);
    }
    if (verdict && verdict !== 'junk') leftOut.push(bare);
    return verdict ? undefined : rules;
  }

  folders.set('', await withOwnRules(new IgnoreRules(), ''));
  const kept: [string, Blob][] = [];
  for (const [path, file] of all) if (await admit(path)) kept.push([path, file]);

  const wrapper = wrapperOf(kept.map(([path]) => path));
  return {
    files: [...kept, ...parts.filter(([path]) => path.startsWith(wrapper))].map(([path, content]) => ({
      path: path.slice(wrapper.length),
      content,
    })),
    leftOut: leftOut.map((path) => (path.startsWith(wrapper) ? path.slice(wrapper.length) : path)),
    notes: unwanted.notes(wrapper),
  };
}
