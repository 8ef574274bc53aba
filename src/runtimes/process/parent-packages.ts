import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ensureFile, namesIn } from './folders.js';

const MISSING = './is-not-in-your-package-json.js';

/**
 * Node and bundlers look for packages in every parent folder, and cannot be told to stop. So each package above
 * `root` gets a stand-in there that fails to resolve, and an app that forgot a dependency fails as it would anywhere.
 */
export async function hideParentPackages(root: string): Promise<void> {
  const scope = join(root, 'package.json');
  if (!existsSync(scope)) await ensureFile(scope, '{}');
  for (let folder = await realpath(root); folder !== dirname(folder); ) {
    folder = dirname(folder);
    for (const name of await packagesIn(join(folder, 'node_modules'))) {
      const standIn = join(root, 'node_modules', name, 'package.json');
      if (existsSync(standIn)) continue;
      await ensureFile(standIn, JSON.stringify({ typings: null, exports: { '.': MISSING, './*': MISSING } }));
    }
  }
}

async function packagesIn(folder: string): Promise<string[]> {
  const packages: string[] = [];
  for (const name of await namesIn(folder).catch(() => [])) {
    if (name.startsWith('@')) packages.push(...(await namesIn(join(folder, name))).map((inner) => `${name}/${inner}`));
    else if (!name.startsWith('.')) packages.push(name);
  }
  return packages;
}
