import { createHash } from 'node:crypto';
import { existsSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { PREVIEW_MARK } from '../../contract/preview-names.js';
import type { Project } from '../../contract/projects.js';
import { messageOf } from '../../errors/error.js';
import { shellWord } from '../../files/shell-word.js';
import { hasCode } from '../sdk/api-error.js';
import type { Client } from '../sdk/client.js';
import { CliError } from './cli-error.js';
import { warn } from './output.js';
import { readSaved, save, savedPath } from './saved.js';

/** The project that a folder was first published to, on one server. */
interface Link {
  url: string;
  folder: string;
  project: string;
}

const SIGNS_OF_CODE = ['package.json', 'Dockerfile', 'Procfile', 'shiponce.json'];
const OUTPUT_FOLDER = /^(dist|build|out|output|public|_site|\.output|_build|html)$/i;

/** The folder that an app is named after: for a build's output, such as `shop/dist`, the one around it. */
function homeOf(folder: string): string {
  let home = folder.replace(/(?<=[\\/]dist)[\\/][^\\/]+[\\/]browser$/, ''); // Angular's layout
  while (OUTPUT_FOLDER.test(basename(home)) && basename(dirname(home))) home = dirname(home);
  return home;
}

/** A valid name for a project that is no preview. */
export function nameOf(folder: string): string {
  const name = basename(homeOf(folder)).normalize('NFC');
  const valid = name
    .slice(0, 100)
    .replace(/[\p{Cc}\p{Cs}\\]/gu, '-')
    .replaceAll(PREVIEW_MARK, '-');
  return valid.trim() || 'app';
}

const linkPath = (url: string, folder: string) =>
  savedPath('folders', `${createHash('sha256').update(`${url} ${folder}`).digest('hex').slice(0, 32)}.json`);

function linksTo(url: string): Link[] {
  const files = existsSync(savedPath('folders')) ? readdirSync(savedPath('folders')) : [];
  const links = files.flatMap((file) => (file.endsWith('.json') && readSaved<Link>(savedPath('folders', file))) || []);
  return links.filter((link) => link.url === url);
}

interface Guess {
  project: string;
  /** Set when the project is known only by the folder's name: what the server has under it. */
  unlinked?: Project | null;
}

/** The project that a folder stands for when none is named. It refuses a name that another folder here publishes to. */
export async function projectOf(client: Client, folder: string): Promise<Guess> {
  const linked = readSaved<Link>(linkPath(client.http.url, folder));
  if (linked) return { project: linked.project };

  const project = nameOf(folder);
  const folders = linksTo(client.http.url).flatMap((link) => (link.project === project ? link.folder : []));
  if (folders.some((other) => homeOf(other) === homeOf(folder))) return { project };

  const existing = await client.projects.get(project).catch((error) => {
    if (hasCode(error, 'not_found')) return null;
    throw error;
  });
  const other = existing && folders.find((other) => existsSync(homeOf(other)));
  if (other) throw nameInUse(project, `is published from another folder, ${other}`);
  return { project, unlinked: existing };
}

export const nameInUse = (project: string, how: string) =>
  new CliError(
    'name_in_use',
    `The project "${project}" ${how}. ` +
      `Name this folder's project with --project NAME, or use that one with --project ${shellWord(project)}.`,
  );

/** The project of the current folder, or of the one output folder that was published from it. */
export async function projectHere(client: Client): Promise<string> {
  const here = realpathSync('.');
  const [only, ...more] = linksTo(client.http.url).filter((link) => homeOf(link.folder) === here);
  if (only && more.length === 0) return only.project;
  const { project, unlinked } = await projectOf(client, here);
  // An app's env is often set before its first publish. Anywhere else, that would make a stray project.
  if (unlinked !== null || SIGNS_OF_CODE.some((name) => existsSync(name))) return project;
  throw new CliError(
    'not_found',
    `${here} has not been published. Run this in your app's folder, or add --project NAME; \`shiponce list\` has the names.`,
  );
}

/** The first project stays, so that one `--project staging` does not redirect later publishes. */
export function rememberFolder({ http: { url } }: Client, folder: string, project: string): void {
  try {
    if (!existsSync(linkPath(url, folder))) save(linkPath(url, folder), { url, folder, project });
  } catch (error) {
    warn(`This folder's project could not be remembered (${messageOf(error)}). Name it with --project next time.`);
  }
}

export function forgetProject({ http: { url } }: Client, project: string): void {
  for (const link of linksTo(url)) if (link.project === project) rmSync(linkPath(url, link.folder), { force: true });
}
