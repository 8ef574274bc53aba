import type { Warning } from '../../contract/warnings.js';
import { readProcfile } from '../formats/procfile.js';
import { lastCommandOf } from '../languages/node/app-kind.js';
import { readPackage } from '../languages/node/package-json.js';
import { listeningFile } from '../languages/node/server-signs.js';
import type { Draft } from '../plan-services.js';
import { SETTINGS_FILE } from '../settings.js';
import { folderOf, isIn, type SourceFiles, within } from '../source-files.js';

const WORKER_NAME = /^(start:)?(workers?|queues?|consumers?|cron|scheduler|clock|jobs|bot)(:(start|prod))?$/;
const RUNS_FILE = /\b(?:node|nodemon|tsx|ts-node|bun) +(?:(?:-\S{1,100}|watch) +){0,5}([\w./-]{1,200})/;

/** Warnings of what the services' folders ask to have run and no service runs: Procfile lines, workers and servers. */
export async function leftOver(files: SourceFiles, drafts: Draft[]): Promise<Warning[]> {
  const messages: string[] = [];
  for (const root of new Set(['', ...drafts.map(({ service }) => service.root)])) {
    const here = drafts.filter(({ service }) => service.root === root);
    const commands = here.flatMap(({ plan, service }) => [
      ...(plan.commands ?? []),
      service.start?.label ?? '',
      service.releaseCommand?.label ?? '',
    ]);
    const isRun = (text: string) => commands.some((command) => command.includes(text));
    const example = (start: string) => JSON.stringify({ root: root || undefined, type: 'worker', start });

    for (const [type, command] of await readProcfile(files, root)) {
      const isReplaced =
        drafts.some(({ service }) => service.name === type) ||
        (type === 'web' && drafts.some(({ service }) => service.type === 'web')) ||
        (type === 'release' && drafts.some(({ service }) => service.releaseCommand));
      if (isReplaced || isRun(command)) continue;
      const next =
        type === 'release'
          ? 'Set it as "release" of a service'
          : `To keep it running, add ${example(command)} to "services"`;
      messages.push(`The "${type}" line of ${within(root, 'Procfile')} is not run. ${next} in ${SETTINGS_FILE}.`);
    }

    const pkg = here.length > 0 ? await readPackage(files, root).catch(() => undefined) : undefined;
    if (!pkg) continue;
    for (const name of Object.keys(pkg.json.scripts).filter((each) => WORKER_NAME.test(each))) {
      const start = `npm run ${name}`;
      const file = RUNS_FILE.exec(lastCommandOf(pkg, start))?.[1];
      // A service may run the built file, where the script names its source.
      if (!file || isRun(file.replace(/^(\.\/)?((src|dist|build)\/)?|\.\w+$/g, ''))) continue;
      messages.push(
        `The "${name}" script of ${within(root, 'package.json')} runs ${file}, which no service runs. To keep it running, add ${example(start)} to "services" in ${SETTINGS_FILE}.`,
      );
    }
    if (here.every(({ service }) => service.site && service.recipe.type === 'steps')) {
      const others = drafts.map(({ service }) => service.root).filter((other) => other !== root && isIn(root, other));
      const entry = await listeningFile(files.without(others), pkg);
      // A server with a package of its own is a part, and has its warning already.
      const isPart = entry?.includes('/') && files.has(within(root, folderOf(entry), 'package.json'));
      if (entry && !isPart) {
        messages.push(
          `${within(root, entry)} is a server that is not run. To run it beside the site, add a service with a "path" and a "start" command to "services" in ${SETTINGS_FILE}.`,
        );
      }
    }
  }
  return messages.slice(0, 20).map((message) => ({ code: 'part_not_run', message }));
}
