import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { IgnoreRules } from '../client/upload/ignore-rules.js';
import { LeftOut } from '../client/upload/left-out.js';
import { inheritedRules, withOwnRules } from './ignore-files.js';

/** Lists what is uploaded from a folder, by paths as the disk spells them. Links are not followed. */
export async function walk(root: string): Promise<{ files: string[]; links: string[]; notes: string[] }> {
  const { rules: outer, prefix } = await inheritedRules(root);
  const files: string[] = [];
  const links: string[] = [];
  const leftOut = new LeftOut();
  let ignored = 0;

  async function visit(folder: string, inherited: IgnoreRules) {
    const directory = join(root, folder);
    const known = prefix + folder.normalize();
    const children = readdirSync(directory, { withFileTypes: true });
    const hasRules = children.some(({ name }) => name.endsWith('ignore'));
    const rules = hasRules ? await withOwnRules(inherited, directory, known) : inherited;
    for (const child of children) {
      const path = folder + child.name;
      const spelled = known + child.name.normalize() + (child.isDirectory() ? '/' : '');
      const verdict = rules.verdict(spelled, child.name);
      if (verdict === 'unwanted') leftOut.paths.add(path);
      else if (verdict === 'ignored') ignored++;
      else if (verdict === 'junk') continue;
      else if (child.isFile()) files.push(path);
      else if (child.isSymbolicLink()) links.push(path);
      else if (child.isDirectory()) await visit(`${path}/`, await rules.inside(spelled));
    }
  }
  await visit('', outer);

  const notes = leftOut.notes();
  if (ignored > 0) {
    notes.push(`Ignore files left out ${ignored} more. To upload one, add a line such as !name to .shiponceignore.`);
  }
  return { files, links, notes };
}
