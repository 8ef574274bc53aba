import { readFile } from 'node:fs/promises';
import { isLoopback } from '../../config/loopback.js';
import type { Trust } from '../../contract/release.js';
import { registrySettings } from '../registry-settings.js';
import type { TarEntry } from './source-tar.js';

/**
 * Files that give the admin's installs the machine's npm registry and proxy, beneath the project's own settings.
 * Other accounts get none of it, as those hosts are often private.
 */
export async function npmSettings(trust: Trust): Promise<TarEntry[]> {
  const { cafile, nodedir, ...machine } =
    trust === 'tenant' ? ({} as Record<string, string>) : await registrySettings();
  const reachable = Object.entries(machine).filter(
    ([, value]) => !(URL.canParse(value) && isLoopback(new URL(value).hostname)),
  );
  const authorities = cafile && (await readFile(cafile, 'utf8').catch(() => undefined));
  const lines = [
    ...reachable,
    ['update-notifier', 'false'],
    ...(authorities ? [['cafile', '/home/node/.npm-ca.pem']] : []),
  ];
  const files: TarEntry[] = [['home/node/.npmrc', { text: lines.map(([key, value]) => `${key}=${value}\n`).join('') }]];
  return authorities ? [...files, ['home/node/.npm-ca.pem', { text: authorities }]] : files;
}
