import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { IGNORE_FILES, IgnoreRules } from '../sdk/upload/ignore-rules.js';

/** Adds the ignore files of a directory, which the rules know as `folder`. */
export async function withOwnRules(inherited: IgnoreRules, directory: string, folder: string): Promise<IgnoreRules> {
  let rules = inherited;
  for (const name of IGNORE_FILES) {
    const path = join(directory, name);
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
    const bytes = readFileSync(path);
    // Windows PowerShell's `>` writes UTF-16.
    rules = await rules.with(folder, name, new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes));
  }
  return rules;
}

/**
 * The rules that a git repository has for an app in one of its subfolders, and that folder's path in it. Build output
 * inherits none, since rules that keep it out of git are not meant to keep it off the web.
 */
export async function inheritedRules(root: string): Promise<{ rules: IgnoreRules; prefix: string }> {
  const none = { rules: new IgnoreRules(), prefix: '' };
  if (!['package.json', 'Dockerfile'].some((name) => existsSync(join(root, name)))) return none;
  let top = root;
  while (!existsSync(join(top, '.git'))) {
    if (dirname(top) === top) return none;
    top = dirname(top);
  }

  let { rules, prefix } = none;
  let directory = top;
  for (const name of relative(top, root).split(sep).filter(Boolean)) {
    rules = await withOwnRules(rules, directory, prefix);
    directory = join(directory, name);
    prefix += `${name.normalize()}/`;
    if (rules.verdict(prefix, basename(directory))) return none;
    rules = await rules.inside(prefix);
  }
  return { rules, prefix };
}
