import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type ImportCommand, LeftOut } from '../../files/left-out.js';
import { hasPublicPart, publicPartOf } from '../../files/public-env.js';
import { isDataFolder, serverKeysNote } from '../../files/server-files.js';
import { ApiError } from '../sdk/api-error.js';
import type { IgnoreRules } from '../sdk/upload/ignore-rules.js';
import { inheritedRules, withOwnRules } from './ignore-files.js';

/** Lists what is uploaded from a folder, by paths as the disk spells them. Links are not followed. `parts` stand in for env files. */
export async function walk(
  root: string,
  importCommand?: ImportCommand,
): Promise<{ files: string[]; links: string[]; parts: Map<string, Buffer>; notes: string[] }> {
  const { rules: outer, prefix } = await inheritedRules(root);
  const files: string[] = [];
  const links: string[] = [];
  const parts = new Map<string, Buffer>();
  const leftOut = new LeftOut();
  const dataFolders: string[] = [];
  let ignored = 0;

  function takePublicPart(path: string): void {
    const file = join(root, path);
    const part = hasPublicPart(path, statSync(file).size) && publicPartOf(readFileSync(file, 'utf8'));
    if (!part) return;
    parts.set(path, Buffer.from(part));
    leftOut.inPart.add(path);
  }

  async function visit(folder: string, inherited: IgnoreRules) {
    const directory = join(root, folder);
    const known = prefix + folder.normalize();
    const children = readdirSync(directory, { withFileTypes: true });
    if (isDataFolder(children)) {
      if (folder === '') {
        throw new ApiError(
          'invalid_source',
          `${root} is a Shiponce server's data folder, and holds its keys. Publish an app from a folder of its own.`,
        );
      }
      dataFolders.push(folder);
      return;
    }
    const hasRules = children.some(({ name }) => name.endsWith('ignore'));
    const rules = hasRules ? await withOwnRules(inherited, directory, known) : inherited;
    for (const child of children) {
      const path = folder + child.name;
      const spelled = known + child.name.normalize() + (child.isDirectory() ? '/' : '');
      const verdict = rules.verdict(spelled, child.name);
      if (verdict === 'unwanted') {
        leftOut.paths.add(path);
        if (child.isFile() && !rules.lists(spelled)) takePublicPart(path);
      } else if (verdict === 'ignored') ignored++;
      else if (verdict === 'junk') continue;
      else if (child.isFile()) files.push(path);
      else if (child.isSymbolicLink()) links.push(path);
      else if (child.isDirectory()) await visit(`${path}/`, await rules.inside(spelled));
    }
  }
  await visit('', outer);

  const notes = [...leftOut.notes('', importCommand), ...dataFolders.map(serverKeysNote)];
  if (ignored > 0) {
    notes.push(`Ignore files left out ${ignored} more. To upload one, add a line such as !name to .shiponceignore.`);
  }
  return { files, links, parts, notes };
}
