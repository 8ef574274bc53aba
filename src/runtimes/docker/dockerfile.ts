import { DockerfileParser } from 'dockerfile-ast';
import { ShiponceError } from '../../errors/error.js';

/** One instruction of a Dockerfile, on one line. */
export interface Instruction {
  keyword: string;
  rest: string;
  /** Where it began in the file as it was written. */
  line: number;
}

export interface Dockerfile {
  /** The character that continues a line and escapes others. */
  escape: string;
  instructions: Instruction[];
}

/** The parser runs on the event loop, and its time grows with the square of the number of options. */
const MAX_CHARACTERS = 128 * 1024;
const MAX_OPTIONS = 2000;

/** Reads a Dockerfile's instructions, with comments dropped and continued lines joined. */
export function parseDockerfile(text: string): Dockerfile {
  if (text.length > MAX_CHARACTERS || text.split('--').length > MAX_OPTIONS + 1) {
    throw new ShiponceError(
      'build_failed',
      `The Dockerfile is larger than 128 KB or has over ${MAX_OPTIONS} options. Move long commands into scripts that it copies.`,
    );
  }
  const parsed = DockerfileParser.parse(text);
  const escapeCharacter = parsed.getEscapeCharacter();
  const instructions = parsed.getInstructions().flatMap((instruction) => {
    const [, keyword, rest = ''] =
      /^\s*(\S+)\s*(.*)$/s.exec(oneLine(instruction.getTextContent(), escapeCharacter)) ?? [];
    return keyword ? [{ keyword: keyword.toUpperCase(), rest, line: instruction.getRange().start.line + 1 }] : [];
  });
  return { escape: escapeCharacter, instructions };
}

/** The library's own `getArgumentsContent` keeps some comments between continued lines, and loses some last words. */
function oneLine(instruction: string, escapeCharacter: string): string {
  const joined = instruction
    .split('\n')
    .map((line) => line.trimEnd())
    .filter((line) => line && !line.trimStart().startsWith('#'))
    .map((line) => (line.endsWith(escapeCharacter) ? line.slice(0, -1) : `${line} `))
    .join('');
  // Whatever is printed must not run on into the next instruction.
  let end = joined.length;
  while (end > 0 && /[\s\u0085]/.test(joined.charAt(end - 1).replace(escapeCharacter, ' '))) end--;
  return joined.slice(0, end);
}

/** What the engine is given, so that it builds exactly the instructions that were checked. */
export function printDockerfile(dockerfile: Dockerfile): string {
  const lines = dockerfile.instructions.map(({ keyword, rest }) => `${keyword} ${rest}\n`);
  return (dockerfile.escape === '`' ? '# escape=`\n' : '') + lines.join('');
}

/** Turns the line of the printed file that an engine's message names into the line that its author wrote. */
export function withWrittenLine(message: string, dockerfile: Dockerfile): string {
  const first = dockerfile.escape === '`' ? 2 : 1;
  return message.replace(/(?<=parse error (?:on )?line )\d+/, (line) =>
    String(dockerfile.instructions[Number(line) - first]?.line ?? line),
  );
}

/** The first thing in a Dockerfile that only BuildKit understands. */
export function buildKitFeature({ instructions }: Dockerfile): string | undefined {
  for (const { keyword, rest } of instructions) {
    const flags = /^(?:--\S+\s*)*/.exec(rest)?.[0].match(/--[\w-]+/g) ?? [];
    const flag = flags.find((name) => !['--from', '--chown'].includes(name));
    if (['RUN', 'COPY', 'ADD'].includes(keyword)) {
      if (flag) return `${keyword} ${flag}`;
      if (/(^|\s)\d?<<-?[^\s<]/.test(rest)) return `${keyword} with a heredoc`;
    }
    const variable = /\b(BUILD|TARGET)(PLATFORM|OS|ARCH|VARIANT)\b(?!=)/.exec(rest)?.[0];
    if (variable && ['FROM', 'ARG'].includes(keyword)) return variable;
  }
  return undefined;
}

/** The variables that `ARG` instructions declare, with their defaults. */
export function declaredArguments(instructions: Instruction[]): [name: string, fallback: string][] {
  return instructions
    .filter(({ keyword }) => keyword === 'ARG')
    .flatMap(({ rest }) => [...rest.matchAll(/(\w+)(?:=(?:"([^"]*)"|'([^']*)'|(\S*)))?/g)])
    .map(([, name = '', double, single, bare]) => [name, double ?? single ?? bare ?? '']);
}
