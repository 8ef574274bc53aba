import { ShiponceError } from '../errors/error.js';
import { frameworkOf } from './languages/node/frameworks.js';
import { type Package, readPackage, scriptOf } from './languages/node/package-json.js';
import { serverPackageOf } from './languages/node/server-signs.js';
import { readSettings, SETTINGS_FILE, type Settings } from './settings.js';
import { invalid, type SourceFiles, within } from './source-files.js';
import { workspaceOf } from './languages/node/workspace.js';

/** The app's folder and its settings: those in that folder, beneath those at the top. */
export async function locateApp(files: SourceFiles, notes: string[]): Promise<{ folder: string; settings: Settings }> {
  const top = await readSettings(files);
  if (top.root && !files.hasFolder(top.root)) {
    throw invalid(SETTINGS_FILE, `"root" is ${top.root}, and no such folder was uploaded`);
  }
  const folder = files.real(top.root ?? (await onlyAppOfWorkspace(files, top)) ?? '');
  if (folder === '') return { folder, settings: top };
  notes.push(`The app is in ${folder}/, ${top.root ? 'as shiponce.json says' : 'the only one in the workspace'}.`);
  return { folder, settings: { ...(await readSettings(files, folder)), ...top } };
}

async function onlyAppOfWorkspace(files: SourceFiles, top: Settings): Promise<string | undefined> {
  if (top.start || top.output !== undefined || top.dockerfile) return undefined;
  if (files.has('Procfile') || (files.has('Dockerfile') && top.dockerfile !== false)) return undefined;
  const root = await readPackage(files, '');
  if (!root || scriptOf(root, 'start') || files.has('index.html')) return undefined;
  const { members } = await workspaceOf(files, root);
  if (members.length === 0 || (await frameworkOf(files, root))?.start) return undefined;

  const needed = new Set(members.flatMap(({ needs }) => [...needs.keys()]));
  const apps: string[] = [];
  for (const member of members) {
    if (!needed.has(member.json.name ?? '') && (await looksLikeApp(files, member))) apps.push(member.folder);
  }
  if (apps.length <= 1) return apps[0];
  throw new ShiponceError(
    'nothing_to_publish',
    `This workspace has several apps: ${apps.slice(0, 20).join(', ')}. Choose one with a shiponce.json such as { "root": "${apps[0]}" }.`,
  );
}

async function looksLikeApp(files: SourceFiles, pkg: Package): Promise<boolean> {
  if (scriptOf(pkg, 'start') || serverPackageOf(pkg)) return true;
  if (['index.html', 'Procfile', 'Dockerfile', 'server.js'].some((name) => files.has(within(pkg.folder, name))))
    return true;
  // Only an app has an adapter to be refused for.
  return frameworkOf(files, pkg).then(
    (framework) => framework !== undefined && !framework.isTool,
    () => true,
  );
}
