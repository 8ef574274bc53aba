import { folderOf, foldersUpFrom, invalid, type SourceFiles, within } from '../../source-files.js';
import { type Package, readPackage, scriptOf } from './package-json.js';

const PATH = String.raw`["']?([\w.][\w./@-]{0,200})`;
const CD = new RegExp(String.raw`(?:^|["'\s])cd +${PATH}`);
const FLAG = new RegExp(String.raw`\s(?:--prefix|--cwd|--dir|-C)[= ]${PATH}`);
const RUNS_FILE = new RegExp(String.raw`\b(?:node|nodemon|tsx|ts-node) +(?:-\S{1,100} +){0,5}${PATH}`);
const RUNS_TOOL = /\b(npm|npx|pnpm|yarn|bun|node|nodemon|tsx|ts-node)\b/;
const INSTALLS = /\s(install|i|ci)(\s|$)|^yarn( --cwd \S+)?( --[\w=-]+)*$/;
const MAX_PACKAGES = 10;

/**
 * The other packages in which a package's commands run something, as `cd client && npm run build` and
 * `node server/index.js` do, and whether the commands install them.
 */
export async function enteredPackages(files: SourceFiles, app: Package, commands: string[]) {
  const installed = new Map<string, boolean>();
  const hasPackage = (folder: string) => files.has(within(folder, 'package.json'));
  for (const command of commands) {
    let cwd = app.folder;
    for (const step of command.split(/&&|\|\||[;()\n]/).map((each) => each.trim().slice(0, 1000))) {
      const target = CD.exec(step)?.[1];
      // A `cd` in a subshell or in another quoted command starts from the package's folder again.
      if (target) cwd = [cwd, app.folder].map((from) => within(from, target)).find((to) => files.hasFolder(to)) ?? cwd;
      if (!RUNS_TOOL.test(step)) continue;
      let folder = within(cwd, (FLAG.exec(step) ?? RUNS_FILE.exec(step))?.[1] ?? '');
      if (folder.startsWith('..') || folder.includes('node_modules')) continue;
      while (folder && !hasPackage(folder)) folder = folderOf(folder);
      if (folder === app.folder || !hasPackage(folder)) continue;
      installed.set(folder, installed.get(folder) || INSTALLS.test(step));
    }
  }
  const entered: { pkg: Package; isInstalled: boolean }[] = [];
  for (const [folder, isInstalled] of [...installed].slice(0, MAX_PACKAGES)) {
    const pkg = await readPackage(files, files.real(folder));
    if (pkg) entered.push({ pkg, isInstalled: isInstalled || files.hasFolder(within(folder, 'node_modules')) });
  }
  return entered;
}

/**
 * Throws if the build script runs itself without end. In a folder with no package.json, npm runs the script of the
 * package above, and each round keeps a process until the machine's memory is gone.
 */
export function refuseEndlessBuild(files: SourceFiles, app: Package): void {
  let cwd = app.folder;
  for (const step of (scriptOf(app, 'build') ?? '').split('&&').map((each) => each.trim().slice(0, 1000))) {
    const target = /^cd +([\w./@-]+)$/.exec(step)?.[1];
    if (target) cwd = within(cwd, target);
    // Any other step may move elsewhere, or make the missing file.
    else if (!/^npm (install|i|ci|run build)( +--[\w=-]+)*$/.test(step) || /--(workspace|prefix)/.test(step)) return;
    if (!step.startsWith('npm run build') || !files.hasFolder(cwd)) continue;
    const owner = foldersUpFrom(cwd).find((folder) => files.has(within(folder, 'package.json')));
    if (owner !== app.folder) continue;
    const cause = cwd === app.folder ? '' : `, since ${cwd}/ has no package.json of its own`;
    throw invalid(within(app.folder, 'package.json'), `its "build" script runs itself without end${cause}`);
  }
}
