import { ShiponceError } from '../../errors/error.js';
import { ONLY_SERVICE } from '../../releases/service.js';
import { readProcfile } from '../formats/procfile.js';
import { readPackage, scriptOf } from '../languages/node/package-json.js';
import { workspaceOf } from '../languages/node/workspace.js';
import { SETTINGS_FILE } from '../settings.js';
import type { SourceFiles } from '../source-files.js';
import type { Layout, Search } from './layout.js';
import { hasDockerfile, notRun, type Part } from './parts.js';

/** The layout of a folder that is one app, or of a workspace that holds only one. */
export async function asOneApp({ files }: Search, whole: Part, parts: Part[]): Promise<Layout> {
  const pkg = await readPackage(files, whole.root).catch(() => undefined);
  const hasOwnApp =
    (pkg && scriptOf(pkg, 'start')) ||
    (whole.role && !whole.isGuess && whole.plan?.start) ||
    (await readProcfile(files, whole.root)).size > 0;
  const members = parts.filter(({ isMember }) => isMember);
  const { start, output, dockerfile, root } = whole.settings;
  const isOpen = !hasOwnApp && !start && output === undefined && !dockerfile && root === undefined;
  const mayChoose = isOpen && !files.has('index.html') && (dockerfile === false || !hasDockerfile(files, ''));
  // A workspace that cannot be read is the reason why no member was found.
  if (mayChoose && pkg) await workspaceOf(files, pkg);
  const [only] = members;
  if (mayChoose && only && members.length === 1) {
    return {
      services: { [ONLY_SERVICE]: { root: only.root, ...whole.settings } },
      notes: [`The app is in ${only.root}/, the only one in the workspace.`],
      warnings: parts.filter((part) => part !== only).map((part) => notRun(files, part)),
    };
  }
  if (
    mayChoose &&
    (members.length > 1 || ((whole.isGuess || whole.refusal?.code === 'nothing_to_publish') && parts.length > 1))
  ) {
    const roots = parts.map((part) => part.root).sort();
    throw new ShiponceError(
      'nothing_to_publish',
      `There are several apps: ${roots.slice(0, 20).join(', ')}. Choose one with a ${SETTINGS_FILE} such as { "root": "${roots[0]}" }, ` +
        `or publish them together: { "services": { "web": { "root": "${roots[0]}" }, "other": { "root": "${roots[1]}", "path": "/other" } } }`,
    );
  }
  const left = [];
  for (const part of parts) if (!(await isUsedBy(files, whole, part))) left.push(notRun(files, part));
  if (
    whole.plan?.isWorker &&
    Object.keys(whole.settings).every((key) => !/^(type|schedule|port|path|healthPath)$/.test(key))
  ) {
    const notes = [
      `It runs as a worker, since nothing in it listens for requests. If it does, set "type": "web" in ${SETTINGS_FILE}.`,
    ];
    return { services: { [ONLY_SERVICE]: { ...whole.settings, type: 'worker' } }, notes, warnings: left };
  }
  return { services: { [ONLY_SERVICE]: whole.settings }, notes: [], warnings: left };
}

/** Whether the app's commands or its Dockerfile name a part, or the part is a folder of the site's own pages. */
async function isUsedBy(files: SourceFiles, { plan }: Part, part: Part): Promise<boolean> {
  if (!plan || part.plan?.recipe.type === 'files') return true;
  const texts = plan.recipe.type === 'dockerfile' ? [await files.text(plan.recipe.dockerfile)] : (plan.commands ?? []);
  if (plan.isSite && part.role === 'back') return false;
  const name = part.root.split('/').at(-1) ?? '';
  return texts.some((text) => text.split(/[^\w.-]+/).includes(name));
}
