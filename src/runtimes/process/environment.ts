import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Command } from '../../contract/release.js';
import type { Work } from '../runtime.js';
import type { Folders } from './folders.js';

/** Paths to the certificate authorities that the machine trusts. Nothing else of the server's is passed on but PATH. */
const AUTHORITIES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'SSL_CERT_DIR'];

/** Each project has its own, so that no tool finds the credentials in the server's. */
export const homeOf = (folders: Folders, projectId: string) => join(folders.caches, projectId, 'home');

export function environmentOf(folders: Folders, work: Work, command: Command): NodeJS.ProcessEnv {
  const programs = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes('node_modules'));
  return {
    ...Object.fromEntries(AUTHORITIES.map((name) => [name, process.env[name]])),
    PATH: [...new Set([dirname(process.execPath), ...programs, '/usr/bin', '/bin'])].join(delimiter),
    HOME: homeOf(folders, work.projectId),
    LANG: process.platform === 'linux' ? 'C.UTF-8' : 'en_US.UTF-8',
    GIT_CEILING_DIRECTORIES: folders.releases,
    ...command.env,
    ...work.env,
  };
}

/** Writes the machine's registry settings where each package manager looks, beneath the project's own. */
export async function writeRegistrySettings(home: string, settings: Record<string, string>): Promise<void> {
  const npm = Object.entries({ ...settings, 'update-notifier': 'false' }).map(([key, value]) => `${key}=${value}\n`);
  const berry = {
    npmRegistryServer: settings.registry?.replace(/\/$/, ''),
    httpProxy: settings.proxy,
    httpsProxy: settings['https-proxy'],
    unsafeHttpWhitelist: settings.registry?.startsWith('http:') ? [new URL(settings.registry).hostname] : undefined,
  };
  await mkdir(home, { recursive: true });
  await writeFile(join(home, '.npmrc'), npm.join(''));
  await writeFile(join(home, '.yarnrc.yml'), JSON.stringify(berry));
}
