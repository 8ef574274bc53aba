import { dockerfileOf, hasOwnCommand } from '../languages/dockerfile.js';
import type { ServiceSettings } from '../settings.js';
import { type SourceFiles, within } from '../source-files.js';

/** The commands of a Procfile by process type, such as `web` and `release`. */
export function parseProcfile(text: string): Map<string, string> {
  const commands = new Map<string, string>();
  for (const line of text.split(/[\r\n]+/)) {
    const [, type, command] = /^([\w-]+)\s*:([^\0]+)$/.exec(line.trim()) ?? [];
    if (type && command) commands.set(type, command.trim());
  }
  return commands;
}

export async function readProcfile(files: SourceFiles, folder: string): Promise<Map<string, string>> {
  return parseProcfile((await files.settingsText(within(folder, 'Procfile'))) ?? '');
}

/** The Procfile's `web` and `release` commands, where they apply to a service with these settings. */
export async function procfileCommands(files: SourceFiles, root: string, settings: ServiceSettings) {
  if (settings.output !== undefined || settings.image) return {};
  const lines = await readProcfile(files, root);
  // A Procfile with nothing but `web` adds nothing to a Dockerfile's own command, and is often left from another host.
  const dockerfile = lines.size === 1 && dockerfileOf(files, root, settings);
  if (dockerfile && hasOwnCommand(await files.text(dockerfile))) return {};
  return { start: lines.get('web'), release: lines.get('release') };
}

/** The other lines, which keep running. `console` and `rake` are by custom only names for one-off commands. */
export async function procfileWorkers(files: SourceFiles, root: string): Promise<{ name: string; start: string }[]> {
  return [...(await readProcfile(files, root))]
    .filter(([type]) => !['web', 'release', 'console', 'rake'].includes(type))
    .map(([name, start]) => ({ name, start }));
}
