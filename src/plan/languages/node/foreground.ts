import { type Package, scriptOf } from './package-json.js';

const RUNS_SCRIPT = /^(?:npm (?:run |run-script |(?=start$))|(?:pnpm|yarn) (?:run )?|bun run )([\w:.-]+)$/;
const NOT_A_PROGRAM =
  /^(\.|:|!|cd|done|esac|eval|exec|exit|export|fi|set|source|trap|ulimit|umask|unset|wait|command)(\s|$)|^$/;
const MAX_NESTING = 5;
const MAX_LENGTH = 8192;

/** The name of the package script that a command merely runs, as in `npm run serve`. */
export function scriptRunBy(command: string, pkg: Package): string | undefined {
  const name = RUNS_SCRIPT.exec(command.trim())?.[1];
  return name && scriptOf(pkg, name) ? name : undefined;
}

/**
 * Rewrites a start command so that the app takes the shell's place, with no package manager between. Signals then
 * reach the app, and its exit is the instance's. A command that is more than a plain list is left as it is.
 */
export function inForeground(command: string, pkg: Package, nesting = 0): string {
  if (command.length > MAX_LENGTH) return command;
  const bare = command.replace(/'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\{\w+(?::?-[\w.]*)?\}|>&\d/g, (text) =>
    'x'.repeat(text.length),
  );
  if (/[|(){}`#\n'"]|<<|(?<!&)&(?!&)/.test(bare)) return command;
  const cut = Math.max(bare.includes('&&') ? bare.lastIndexOf('&&') + 2 : 0, bare.lastIndexOf(';') + 1);
  const [before, last] = [command.slice(0, cut), command.slice(cut).trim()];

  const assignments = /^(?:\w+=\S*\s+)*/.exec(bare.slice(cut).trim())?.[0] ?? '';
  const variables: string[] = assignments.match(/(?<!\S)\w+/g) ?? [];
  const program = last.slice(assignments.length);
  if (NOT_A_PROGRAM.test(program) || /^\w+=/.test(program)) return command;
  // The shell expands a command's words before its own assignments take effect, which `export` would change.
  if (program.match(/(?<=\$\{?)\w+/g)?.some((name) => variables.includes(name))) return command;
  const exported = assignments && `${last.slice(0, assignments.length)}&& export ${variables.join(' ')} && `;

  const name = nesting < MAX_NESTING && !/\bcd\s/.test(before) ? scriptRunBy(program, pkg) : undefined;
  if (!name) return `${before} ${exported}exec ${program}`.trim();
  const hook = scriptOf(pkg, `pre${name}`);
  const script = inForeground(scriptOf(pkg, name) ?? '', pkg, nesting + 1);
  return `${before} ${exported}{\n${hook ? `(\n${hook}\n) || exit\n` : ''}${script}\n}`.trim();
}
