import { type Package, scriptOf } from './package-json.js';

const RUNNER = /\b(?:npm|pnpm|yarn|bun|npm-run-all|run-[sp])\b[^&;|\n]*/g;
const INSTALL_HOOKS = ['preinstall', 'install', 'postinstall', 'prepare'];
const MAX_COMMANDS = 200;

/** These commands, the package's install hooks, and all of its scripts that any of them may run. */
export function scriptsReachedBy(pkg: Package, commands: string[]): string[] {
  const names = Object.keys(pkg.json.scripts);
  const reached = new Set([...commands, ...INSTALL_HOOKS.flatMap((name) => scriptOf(pkg, name) ?? [])]);
  for (const command of reached) {
    if (reached.size > MAX_COMMANDS) return [...reached, ...Object.values(pkg.json.scripts)];
    const words = (command.match(RUNNER) ?? []).flatMap((call) => call.split(/["'\s]+/));
    for (const word of new Set(words.map((each) => each.replace(/^(npm|pnpm|yarn|bun):/, '')))) {
      const stem = word.includes('*') && word.slice(0, word.indexOf('*'));
      for (const name of stem ? names.filter((each) => each.startsWith(stem)) : [word]) {
        for (const each of [`pre${name}`, name, `post${name}`]) reached.add(scriptOf(pkg, each) ?? '');
      }
    }
  }
  return [...reached].filter(Boolean);
}

/** Whether a command may run in other packages of a workspace without naming their folders. */
export const runsInMembers = (command: string) =>
  /\b(turbo|lerna|nx)\s/.test(command) ||
  (command.match(RUNNER) ?? []).some((call) => /\s((--)?workspaces?|-ws?|-r|--recursive|--filter|-F)\b/.test(call));
