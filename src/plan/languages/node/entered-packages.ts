import { folderOf, type SourceFiles, within } from '../../source-files.js';
import { type Package, readPackage } from './package-json.js';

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
