import { posix } from 'node:path';
import type { ImageInspectInfo } from 'dockerode';
import { LRUCache } from 'lru-cache';
import type { Command } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import { splitWords } from '../../files/split-words.js';
import type { InstanceSpec } from '../runtime.js';
import { type Engine, ignoring } from './engine.js';
import { openImage } from './linked-image.js';
import { NODE_LABEL } from './names.js';

const USUAL_PATH = '/bin:/usr/bin:/usr/local/bin';
const known = new LRUCache<string, boolean>({ max: 1000 });

/** Whether this is a command for `sh`, and the image has none. */
export async function lacksShell(engine: Engine, spec: InstanceSpec, image: ImageInspectInfo, command?: Command) {
  const { Env, Labels } = image.Config;
  if (command?.argv[0] !== 'sh' || command.argv[1] !== '-c' || Labels?.[NODE_LABEL]) return false;
  const folders = (Env?.find((each) => each.startsWith('PATH='))?.slice(5) ?? USUAL_PATH).split(':').slice(0, 30);
  const lacks =
    known.get(image.Id) ??
    (await openImage(engine, spec, async (container) => {
      for (const folder of folders.toReversed()) {
        const found = await container.infoArchive({ path: posix.join('/', folder, 'sh') }).catch(ignoring(404, 500));
        if (found?.resume()) return false;
      }
      return true;
    }));
  known.set(image.Id, lacks);
  return lacks;
}

/** The words of one program and its arguments, with quotes and `$NAME` read as a shell reads them. */
export function asWords({ argv, label = argv[2] ?? '' }: Command, env: Record<string, string>): string[] {
  let needsShell = /^\s*\w+=/.test(label);
  const words = splitWords(label, (part, quoted) => {
    const variable = /\$(?:(\w+)|\{(\w+)\})/g;
    needsShell ||= (quoted ? /[$`]/ : /[$`|&;<>()*]/).test(part.replace(variable, ''));
    return part.replace(variable, (_, bare, braced) => env[bare ?? braced] ?? '');
  });
  if (words && !needsShell) return words;
  throw new ShiponceError(
    'start_failed',
    `The image has no shell, and \`${label}\` needs one. Write it as one program with its arguments.`,
  );
}
