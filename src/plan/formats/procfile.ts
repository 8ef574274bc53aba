/** The commands of a Procfile by process type, such as `web` and `release`. */
export function parseProcfile(text: string): Map<string, string> {
  const commands = new Map<string, string>();
  for (const line of text.split(/[\r\n]+/)) {
    const [, type, command] = /^([\w-]+)\s*:([^\0]+)$/.exec(line.trim()) ?? [];
    if (type && command) commands.set(type, command.trim());
  }
  return commands;
}
