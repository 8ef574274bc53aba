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

/** Reads a Dockerfile as the classic builder does: comments dropped, continued lines joined, heredocs unknown. */
export function parseDockerfile(text: string): Dockerfile {
  const directives = /^(?:#[ \t]*[a-z]+[ \t]*=.*\r?\n)*/i.exec(text)?.[0] ?? '';
  const escapeCharacter = /^#[ \t]*escape[ \t]*=[ \t]*`/im.test(directives) ? '`' : '\\';
  const instructions: Instruction[] = [];
  let pending = '';
  let began = 0;
  const finish = () => {
    // Whatever is printed must not run on into the next instruction.
    let end = pending.length;
    while (end > 0 && /[\s\u0085]/.test(pending.charAt(end - 1).replace(escapeCharacter, ' '))) end--;
    const [, keyword, rest = ''] = /^\s*(\S+)\s*(.*)$/s.exec(pending.slice(0, end)) ?? [];
    if (keyword) instructions.push({ keyword: keyword.toUpperCase(), rest, line: began });
    pending = '';
  };
  for (const [index, raw] of text.split('\n').entries()) {
    const line = raw.trimEnd();
    if (!line || line.trimStart().startsWith('#')) continue;
    if (!pending) began = index + 1;
    const continues = line.endsWith(escapeCharacter);
    pending += continues ? line.slice(0, -1) : line;
    if (!continues) finish();
  }
  finish();
  return { escape: escapeCharacter, instructions };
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
      if (/(^|\s)\d?<<-?["']?[A-Za-z_]/.test(rest)) return `${keyword} with a heredoc`;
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
