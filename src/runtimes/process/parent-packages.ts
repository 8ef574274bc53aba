import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ensureFile, namesIn } from './folders.js';

const MISSING = './is-not-in-your-package-json.js';
const THROWS = 'absent.cjs';
/**
 * Only Node has the condition `node-addons`, and it fails to resolve. A bundler would fail its whole build over that, even
 * for a `require` within `try`, so it gets a module that throws what Node would.
 */
const TARGET = { 'node-addons': MISSING, require: `./${THROWS}`, default: MISSING };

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
      const standIn = join(root, 'node_modules', name);
      if (existsSync(join(standIn, THROWS))) continue;
      const message = JSON.stringify(`Cannot find module '${name}'`);
      await ensureFile(
        join(standIn, 'package.json'),
        JSON.stringify({ typings: null, exports: { '.': TARGET, './*': TARGET } }),
      );
      await ensureFile(
        join(standIn, THROWS),
        `throw Object.assign(new Error(${message}), { code: 'MODULE_NOT_FOUND' });`,
      );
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
