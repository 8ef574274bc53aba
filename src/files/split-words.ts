const PIECE = /\s+|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/sy;

/**
 * Splits a command into words by a shell's quotes and backslashes. `expand` is given each part that is not in single
 * quotes. Undefined if a quote is left open.
 */
export function splitWords(command: string, expand = (part: string, _quoted: boolean) => part): string[] | undefined {
  const words: string[] = [];
  const pieces = new RegExp(PIECE);
  let inWord = false;
  while (pieces.lastIndex < command.length) {
    const match = pieces.exec(command);
    if (!match) return undefined;
    const [, single, double, escaped, bare] = match;
    const piece =
      double === undefined
        ? (single ?? escaped ?? (bare && expand(bare, false)))
        : double
            .split(/\\(["\\$`])/)
            .map((part, index) => (index % 2 ? part : expand(part, true)))
            .join('');
    if (piece !== undefined) words.push((inWord ? words.pop() : '') + piece);
    inWord = piece !== undefined;
  }
  return words;
}
