import { readlinkSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';

/** The target of a link in a folder. An absolute one that lies inside the folder becomes relative, to work elsewhere. */
export function readLink(root: string, path: string): string {
  const target = readlinkSync(join(root, path));
  if (!isAbsolute(target)) return target;
  const base = [root, realpathSync(root)].find((form) => target.startsWith(join(form, sep)));
  return base ? relative(dirname(join(base, path)), target) : target;
}
