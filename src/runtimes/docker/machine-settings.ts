import { readFile } from 'node:fs/promises';
import { isLoopback } from '../../config/loopback.js';
import type { Trust } from '../../contract/release.js';
import { BUNDLE_VARIABLES, mirrorVariables, registrySettings } from '../registry-settings.js';
import type { TarEntry } from './source-tar.js';

// The admin's installs get the machine's registries, proxy and certificate authorities, beneath the project's own
// settings. Other accounts get none of it, as those hosts are often private.

const AUTHORITIES = '/tmp/authorities.pem';

const isReachable = ([, value]: [string, string]) => !(URL.canParse(value) && isLoopback(new URL(value).hostname));
const textOf = (path: string | undefined) => path && readFile(path, 'utf8').catch(() => undefined);

export const reachableMirrors = (trust: Trust) =>
  trust === 'tenant' ? {} : Object.fromEntries(Object.entries(mirrorVariables()).filter(isReachable));

/** Variables for a container's steps, and the files that they name, which are no part of its image. */
export async function machineSettings(trust: Trust, hasSteps: boolean) {
  const text = hasSteps && trust !== 'tenant' && (await textOf(process.env.SSL_CERT_FILE));
  const files: TarEntry[] = text ? [[AUTHORITIES.slice(1), { text }]] : [];
  const bundles = text ? Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, AUTHORITIES])) : {};
  return { files, env: { ...reachableMirrors(trust), ...bundles } };
}

export async function npmSettings(trust: Trust, home: string): Promise<TarEntry[]> {
  const { cafile, nodedir, ...machine } =
    trust === 'tenant' ? ({} as Record<string, string>) : await registrySettings();
  const authorities = await textOf(cafile);
  const lines = [
    ...Object.entries(machine).filter(isReachable),
    ['update-notifier', 'false'],
    ...(authorities ? [['cafile', `${home}/.npm-ca.pem`]] : []),
  ];
  const text = lines.map(([key, value]) => `${key}=${value}\n`).join('');
  const files: TarEntry[] = [[`${home.slice(1)}/.npmrc`, { text }]];
  return authorities ? [...files, [`${home.slice(1)}/.npm-ca.pem`, { text: authorities }]] : files;
}
