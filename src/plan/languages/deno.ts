import type { Folder } from './language.js';
import { wantedIn } from './toolchains.js';
import { firstOf, language, textIn, type Way } from './way.js';

const MANIFESTS = ['deno.json', 'deno.jsonc'];
const ENTRIES = ['', 'src/'].flatMap((folder) =>
  ['main', 'server', 'index', 'app', 'mod'].flatMap((name) =>
    ['ts', 'tsx', 'js'].map((type) => `${folder}${name}.${type}`),
  ),
);

export const deno = language({
  manifests: MANIFESTS,
  commands: /\bdeno\s/,
  applies: (folder) =>
    firstOf(folder, firstOf(folder, ['package.json']) ? MANIFESTS : [...MANIFESTS, ...ENTRIES]) !== undefined,
  async wayOf(folder) {
    const manifest = firstOf(folder, MANIFESTS);
    const config = manifest ? await textIn(folder, manifest) : '';
    const taskOf = (name: string) => new RegExp(`^[^/\\n]*?"${name}"\\s*:\\s*"(.*)`, 'm').exec(config)?.[1];
    const entry = await entryOf(folder, manifest !== undefined);
    const isTold = /\bdeno\s/.test(`${folder.settings.start} ${folder.settings.build}`);
    if (!manifest && !isTold && (!entry || folder.settings.start)) return undefined;
    // In Fresh 1, `start` is the development server.
    const task = ['start', 'preview'].find(
      (name) => taskOf(name) && !/^[^"]*(--watch|dev\.ts)/.test(taskOf(name) ?? ''),
    );
    const pinned = /^v?(\d+\.\d+\.\d+)/.exec(await textIn(folder, '.dvmrc'))?.[1];
    const image = { image: `denoland/deno:debian${pinned ? `-${pinned}` : ''}` };
    return {
      toolchain: {
        name: 'Deno',
        wanted: wantedIn('.dvmrc', pinned),
        build: image,
        run: image,
        programs: ['deno'],
        howToGet: 'see https://docs.deno.com/runtime/getting_started/installation/',
      },
      // Deno runs from its downloads, so they are a part of the app.
      setup: 'export DENO_DIR="$PWD/.cache/deno"',
      runSetup: 'if [ -n "$PORT" ]; then export DENO_SERVE_ADDRESS="tcp:$HOST:$PORT"; fi',
      env: { DENO_NO_UPDATE_CHECK: '1', NO_COLOR: '1' },
      install: manifest
        ? {
            files: /"(workspace|links)"/.test(config)
              ? null
              : [manifest, 'deno.lock', 'import_map.json', 'package.json', '.npmrc'],
            steps: ['deno install'],
          }
        : undefined,
      build: [...(taskOf('build') ? ['deno task build'] : []), ...(entry ? [`deno cache ${entry.path}`] : [])],
      start: task
        ? { command: `deno task ${task}`, reason: `${manifest} has that task` }
        : entry && { command: `deno ${entry.verb} -A ${entry.path}`, reason: `${entry.path} listens for requests` },
      listens: entry && true,
    } satisfies Way;
  },
});

async function entryOf(folder: Folder, isDeno: boolean) {
  for (const path of ENTRIES) {
    const text = await textIn(folder, path);
    if (/\bDeno\.serve\(/.test(text) || (isDeno && /\.listen\(|\bserve\(/.test(text))) return { path, verb: 'run' };
    if (isDeno && /^export default (app\b|\{[^}]{0,200}\bfetch\b)/m.test(text)) {
      return { path, verb: 'serve --host "$HOST" --port "$PORT"' };
    }
  }
  return undefined;
}
