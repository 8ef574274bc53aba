import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Command } from '../../contract/release.js';
import { CERTIFICATE_VARIABLE } from '../postgres-host.js';
import { BUNDLE_VARIABLES, mirrorVariables } from '../registry-settings.js';
import type { Work } from '../runtime.js';
import { ensureFile, type Folders } from './folders.js';
import { certificateFileIn } from './postgres.js';

const AUTHORITIES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_DIR', ...BUNDLE_VARIABLES];

/** Lets a build step use the machine's mirrors, and trust the certificate authorities that the machine does. */
export function machineVariables(): Record<string, string> {
  const { env } = process;
  const valueFor = (name: string) => env[name] ?? (BUNDLE_VARIABLES.includes(name) ? env.SSL_CERT_FILE : undefined);
  const paths = AUTHORITIES.flatMap((name) => (valueFor(name) ? [[name, valueFor(name)]] : []));
  return { ...Object.fromEntries(paths), ...mirrorVariables() };
}

/** Each project has its own, so that no tool finds the credentials in the server's. */
export const homeOf = (folders: Folders, projectId: string) => join(folders.caches, projectId, 'home');

/** In a release, a link to the programs of the toolchain that built it, unless that is the server's own Node. */
export const TOOLCHAIN_LINK = '.shiponce-toolchain';

/** The server's own Node, and then its PATH. */
export function programFolders(): string[] {
  const programs = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes('node_modules'));
  return [...new Set([dirname(process.execPath), ...programs, '/usr/bin', '/bin'])];
}

/** Of the server's own environment, this holds only PATH. A build's release has the build's name. */
export function environmentOf(
  folders: Folders,
  work: Work & { artifact?: string },
  command: Command,
): NodeJS.ProcessEnv {
  const toolchain = join(folders.releases, basename(work.artifact ?? work.name), TOOLCHAIN_LINK);
  return {
    PATH: [toolchain, ...programFolders()].join(delimiter),
    HOME: homeOf(folders, work.projectId),
    LANG: process.platform === 'linux' ? 'C.UTF-8' : 'en_US.UTF-8',
    GIT_CEILING_DIRECTORIES: folders.releases,
    ...(work.env[CERTIFICATE_VARIABLE] && { NODE_EXTRA_CA_CERTS: certificateFileIn(dirname(folders.root)) }),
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
  await ensureFile(join(home, '.npmrc'), npm.join(''));
  await ensureFile(join(home, '.yarnrc.yml'), JSON.stringify(berry));
}

/** A word that the shell takes as it is. */
export const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;
