import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { ShiponceError } from '../errors/error.js';

/** The first of a plan's `outputs` below `root` that has an `index.html`. */
export async function findSite(root: string, outputs: string[]): Promise<string> {
  const output = outputs.find((folder) => existsSync(join(root, folder, 'index.html')));
  if (output === undefined) throw noSiteBuilt(outputs);
  const site = await realpath(join(root, output));
  if (!(site + sep).startsWith((await realpath(root)) + sep)) {
    throw new ShiponceError(
      'build_failed',
      `The output folder ${output} is a link that leaves the app. Make it a folder.`,
    );
  }
  return site;
}

export function noSiteBuilt(outputs: string[]): ShiponceError {
  return new ShiponceError(
    'build_failed',
    `The build ended, but left no index.html in ${outputs.map((folder) => `${folder || '.'}/`).join(', ')}. ` +
      'In shiponce.json, set "output" to the folder that it writes, or "start" to the command if this is a server.',
  );
}
