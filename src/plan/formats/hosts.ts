import { ShiponceError } from '../../errors/error.js';
import { foldersUpFrom, isIn, type SourceFiles, within } from '../source-files.js';
import { firebase } from './firebase.js';
import type { Host, HostSettings } from './host.js';
import { netlify } from './netlify.js';
import { railway } from './railway.js';
import { replit } from './replit.js';
import { vercel } from './vercel.js';

/** In the order that decides between several. An app's builder comes before the hosts that it was later tried on. */
const HOSTS: Host[] = [replit, netlify, vercel, ...railway, firebase];

export interface HostFile extends HostSettings {
  path: string;
}

/** What a folder's files for other hosts say. A file that cannot be read says only that. */
export async function hostFilesIn(files: SourceFiles, folder: string): Promise<HostFile[]> {
  const found: HostFile[] = [];
  for (const { file, read } of HOSTS) {
    const path = within(folder, file);
    if (!files.has(path)) continue;
    const settings = await read(files, path).catch((error): HostSettings => {
      if (!(error instanceof ShiponceError)) throw error;
      // The parser's message may quote the file, which may hold a password.
      return { ignored: ['any command or folder in it (it cannot be read: check its syntax)'] };
    });
    found.push({ ...settings, path });
  }
  return found;
}

/** The files that are about this folder: its own, and those above that name it as their base. */
export async function hostFilesOf(files: SourceFiles, root: string): Promise<HostFile[]> {
  const found: HostFile[] = [];
  for (const folder of foldersUpFrom(root)) {
    found.push(...(await hostFilesIn(files, folder)).filter(({ base = '' }) => within(folder, base) === root));
  }
  return found;
}

/** The subfolder that a host's file names as the one to build, if it is there. */
export async function baseOfHost(files: SourceFiles, folder: string) {
  return (await hostFilesIn(files, folder))
    .map(({ path, base = '' }) => ({ path, root: within(folder, base) }))
    .find(({ root }) => root !== folder && isIn(folder, root) && files.hasFolder(root));
}

export const nodeVersionOfHosts = async (files: SourceFiles, folder: string) =>
  (await hostFilesIn(files, folder)).map(({ path, node }): [string, string | undefined] => [path, node]);
