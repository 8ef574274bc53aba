import { ShiponceError } from '../../errors/error.js';
import { shellWord } from '../../files/shell-word.js';
import { folderOf, nameOf, relativeTo, shown, within } from '../source-files.js';
import type { Folder } from './language.js';
import { lineFor, SMALL_IMAGE, wantedIn } from './toolchains.js';
import { firstOf, language, textIn } from './way.js';

const SERVER_NAME = /^(server|api|web|app|serve|http|main)$/;
const LISTENS = /ListenAndServe|\.Listen\(|gin-gonic|labstack\/echo|gofiber|pocketbase/;
const MAX_FILES = 400;

export const go = language({
  manifests: ['go.mod'],
  commands: /(^|\s)(go\s|(\.\/)?bin\/)/,
  applies: (folder) => firstOf(folder, ['go.mod']) !== undefined,
  async wayOf(folder) {
    const mod = await textIn(folder, 'go.mod');
    const module = nameOf((/^module\s+"?([^\s"]+)/m.exec(mod)?.[1] ?? 'app').replace(/\/v\d+$/, ''));
    const { mains, listens } = await programsIn(folder);
    if (mains.length === 0 && !folder.settings.build) return undefined;
    const programOf = (path: string) => (path ? nameOf(path) : module);
    const main =
      mains.length === 1 || mains[0] === ''
        ? mains[0]
        : (mains.find((path) => programOf(path) === module) ?? mains.find((path) => SERVER_NAME.test(programOf(path))));
    if (main === undefined && mains.length > 0 && !folder.settings.start) {
      throw new ShiponceError(
        'nothing_to_publish',
        `There are several Go programs in ${shown(folder.root)}: ${mains.slice(0, 10).join(', ')}. Choose one with "start" in shiponce.json, such as "${programOf(mains[0] ?? '')}".`,
      );
    }

    const least = /^go\s+(1\.\d+(\.\d+)?)/m.exec(mod)?.[1];
    const wanted = wantedIn('go.mod', least && `>=${least}`);
    const packages = mains.map((path) => shellWord(path ? `./${path}` : '.')).join(' ');
    return {
      toolchain: {
        name: 'Go',
        wanted,
        // Every Go 1 builds the code of those before it, and `1` is the newest.
        build: { image: `golang:${lineFor(['1'], wanted)}` },
        run: SMALL_IMAGE,
        programs: ['go', 'gofmt'],
        versionArgs: ['version'],
        howToGet: 'see https://go.dev/doc/install',
      },
      bins: ['bin'],
      env: { GIN_MODE: 'release' },
      caches: ['GOCACHE', 'GOMODCACHE'],
      build: [
        {
          label: `go build -o bin/ ${packages}`,
          // With -trimpath, what is cached does not depend on the folder, which is new for each publish.
          script: `go build -trimpath -modcacherw -buildvcs=false -ldflags='-s -w' -o bin/ ${packages}`,
        },
      ],
      start:
        main === undefined
          ? undefined
          : {
              command: shellWord(`bin/${programOf(main)}`),
              reason: `${shown(within(folder.root, main))} has its main package`,
            },
      // The image that it runs in has no compiler, and the program is built already.
      adapt: (command) =>
        command.replace(/\bgo run (\S+)/g, (whole, target: string) => {
          const path = within(target.endsWith('.go') ? folderOf(target) : target);
          return mains.includes(path) ? shellWord(`bin/${programOf(path)}`) : whole;
        }),
      listens: listens || undefined,
    };
  },
});

/** The folders that hold a main package: the top one, and those under cmd/ or, with neither, any. */
async function programsIn({ own, root }: Folder) {
  const paths = own
    .below(root)
    .filter((path) => /(?<!_test)\.go$/.test(path))
    .filter((path) => !/(^|\/)(vendor|testdata|examples?|tools|[._][^/]*)\//.test(relativeTo(root, path)));
  const isUsual = (path: string) => /^(cmd(\/.*)?)?$/.test(path);
  const folderIn = (path: string) => folderOf(relativeTo(root, path));
  paths.sort((a, b) => Number(isUsual(folderIn(b))) - Number(isUsual(folderIn(a))));
  const code = [...((await own.code(paths.slice(0, MAX_FILES))) ?? [])];
  const found = code
    .filter(([, text]) => /^package main\b/m.test(text) && !/^\/\/go:build (ignore|tools|mage)/m.test(text))
    .map(([path]) => folderIn(path));
  const mains = [...new Set(found.some(isUsual) ? found.filter(isUsual) : found)].sort();
  return { mains, listens: code.some(([, text]) => LISTENS.test(text)) };
}
