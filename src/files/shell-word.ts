/** The text as one word of a shell command, quoted only if it has to be. */
export const shellWord = (text: string) =>
  /^[\p{L}\d_./@-][\p{L}\d_./@~-]*$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
