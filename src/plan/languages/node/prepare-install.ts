import type { Command } from '../../../contract/release.js';

/** Left out of package.json while installing: they would run too early, or refuse this Node or package manager. */
export const SET_ASIDE = ['scripts', 'engines', 'devEngines', 'packageManager'];

/** App builders lock packages at mirrors of the npm registry that answer only inside their own workspaces. */
const BUILDERS_MIRROR =
  /https?:\/\/([\w-]+-npm\.pkg\.dev\/lovable-core-prod\/[\w-]+|package-firewall\.replit\.(local|internal)\/npm)\//g;

/**
 * Replit's template also overrides away the native packages of every platform but its own, so the lines that remove
 * this machine's are dropped. A Bun lockfile means the default registry by an empty address, and the others by npm's.
 */
const PROGRAM = String.raw`
const fs = require('fs');
const [root, packages] = JSON.parse(process.argv[1]);
function edit(path, change) {
  if (fs.existsSync(path)) fs.writeFileSync(path, change(new TextDecoder().decode(fs.readFileSync(path))));
}
for (const [path, added] of packages) edit(path, (text) => {
  const json = JSON.parse(text);
  for (const field of ${JSON.stringify(SET_ASIDE)}) delete json[field];
  for (const [field, values] of Object.entries(added)) json[field] = { ...json[field], ...values };
  return JSON.stringify(json, null, 2);
});
const mirror = ${BUILDERS_MIRROR};
for (const name of ['package-lock.json', 'npm-shrinkwrap.json', 'yarn.lock', 'pnpm-lock.yaml'])
  edit(root + name, (text) => text.replace(mirror, 'https://registry.npmjs.org/'));
edit(root + 'bun.lock', (text) => text.replace(new RegExp(mirror.source + '[^"]*', 'g'), ''));
const removesOurs = new RegExp('^.*>.*' + process.platform + '-' + process.arch + '(-gnu)?.?: *.-.\\s*$', 'gm');
edit(root + 'pnpm-workspace.yaml', (text) => text.replace(removesOurs, ''));`;

/** By field of package.json, the entries to add to it. */
export type Additions = Record<string, Record<string, unknown>>;

/** The step that edits manifests and lockfiles for a cached install. The source is laid over them again afterwards. */
export function prepareInstall(root: string, packages: [path: string, added: Additions][]): Command {
  const edits = JSON.stringify([`./${root}/`, packages]);
  return { argv: ['node', '-e', PROGRAM, edits], label: 'prepare the install', cwd: '' };
}
