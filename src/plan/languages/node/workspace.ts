import picomatch from 'picomatch';
import { z } from 'zod';
import { folderOf, invalid, relativeTo, type SourceFiles, within } from '../../source-files.js';
import { type Package, readPackage } from './package-json.js';

const MAX_MEMBERS = 1000;

/** The packages that are installed together. A lone package is a workspace with no members. */
export interface Workspace {
  root: Package;
  members: Package[];
}

const pnpmWorkspace = z.looseObject({ packages: z.array(z.string()).nullish() }).nullable();

/** The nearest workspace, up to the source's root, that a package belongs to. */
export async function workspaceOf(files: SourceFiles, pkg: Package): Promise<Workspace> {
  for (let folder = pkg.folder; ; folder = folderOf(folder)) {
    const root = folder === pkg.folder ? pkg : await readPackage(files, folder);
    const members = root ? await membersOf(files, root) : [];
    const belongs = root === pkg ? members.length > 0 : members.some((member) => member.folder === pkg.folder);
    if (root && belongs) return { root, members };
    if (folder === '') return { root: pkg, members: [] };
  }
}

async function membersOf(files: SourceFiles, root: Package): Promise<Package[]> {
  const patterns = (await patternsOf(files, root)).map((pattern) => pattern.replace(/^(!?)\.\/|\/$/g, '$1'));
  const wanted = patterns.filter((pattern) => pattern !== '' && !pattern.startsWith('!'));
  if (wanted.length === 0) return [];
  // Matching runs in the server, and its cost is a power of the number of wildcards.
  if (patterns.length > 500 || patterns.some((each) => each.length > 200 || /[()]|(\*+[^*]+){3}\*/.test(each))) {
    throw invalid(within(root.folder, 'package.json'), 'its workspace patterns are too complex. List the folders');
  }
  const ignore = patterns.filter((pattern) => /^!./.test(pattern)).map((pattern) => pattern.slice(1));
  const matches = picomatch(wanted, { ignore, noextglob: true });
  const folders = files
    .below(root.folder)
    .filter((path) => path.endsWith('/package.json') && !path.includes('node_modules/'))
    .map(folderOf)
    .filter((folder) => folder !== root.folder && matches(relativeTo(root.folder, folder)));
  if (folders.length > MAX_MEMBERS) {
    throw invalid(within(root.folder, 'package.json'), `its workspace has more than ${MAX_MEMBERS} packages`);
  }
  const members: Package[] = [];
  for (const folder of folders.sort()) {
    const member = await readPackage(files, folder);
    if (member) members.push(member);
  }
  return members;
}

async function patternsOf(files: SourceFiles, { folder, json }: Package): Promise<string[]> {
  const path = within(folder, 'pnpm-workspace.yaml');
  const listed = files.has(path) ? await files.parsed(path, pnpmWorkspace, (await import('yaml')).parse) : undefined;
  return listed?.packages ?? (Array.isArray(json.workspaces) ? json.workspaces : json.workspaces?.packages) ?? [];
}

/** The members that a package needs, each after those that it needs itself. */
export function membersNeededBy(pkg: Package, { members }: Workspace): Package[] {
  const byName = new Map(members.map((member) => [member.json.name, member]));
  const seen = new Set([pkg.folder]);
  const ordered: Package[] = [];
  function visit({ needs }: Package): void {
    for (const name of needs.keys()) {
      const member = byName.get(name);
      if (!member || seen.has(member.folder)) continue;
      seen.add(member.folder);
      visit(member);
      ordered.push(member);
    }
  }
  visit(pkg);
  return ordered;
}
