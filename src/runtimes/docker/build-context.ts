import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import dockerignoreModule from '@balena/dockerignore';
import { ShiponceError } from '../../errors/error.js';
import type { DockerfilePlan } from '../../plan/recipe.js';
import { followLinks, isFile } from '../../sources/manifest.js';
import type { BuildJob } from '../runtime.js';
import type { TarEntry } from './source-tar.js';

// The package is the function itself, though its types put that under `default`.
const dockerignore = dockerignoreModule as unknown as typeof dockerignoreModule.default;

const MAX_TEXT_BYTES = 2 ** 20;

/** The name under which the engine gets the Dockerfile. It is ignored, so `COPY .` does not take it. */
export const SENT_DOCKERFILE = '.shiponce.Dockerfile';

/** The files that a build may see: the plan's folder, less what its ignore file names. */
export async function contextOf({ source }: BuildJob, plan: DockerfilePlan, dockerfile: string): Promise<TarEntry[]> {
  const folder = posix.join(plan.context, './').replace(/^\.\/$/, '');
  const rules =
    (await readText(source, `${plan.dockerfile}.dockerignore`)) ?? (await readText(source, `${folder}.dockerignore`));
  const ignored = dockerignore({ ignorecase: false }).add(rules ?? '');
  const files = [...source.manifest]
    .filter(([path]) => path.startsWith(folder))
    .map(([path, entry]): TarEntry => [path.slice(folder.length), entry])
    .filter(([path]) => path !== '.dockerignore' && path !== SENT_DOCKERFILE && !ignored.ignores(path));
  return [
    ...files,
    [SENT_DOCKERFILE, { text: dockerfile }],
    ['.dockerignore', { text: `${SENT_DOCKERFILE}\n.dockerignore\n` }],
  ];
}

/** A text file of the source, through links, without its BOM and with plain line ends. */
export async function readText(source: BuildJob['source'], path: string): Promise<string | undefined> {
  const entry = source.manifest.get(followLinks(source.manifest, path));
  if (!isFile(entry)) return undefined;
  if (entry.size > MAX_TEXT_BYTES) throw new ShiponceError('build_failed', `${path} is larger than 1 MB. Shorten it.`);
  const text = new TextDecoder().decode(await readFile(await source.localPath(entry.hash)));
  if (text.includes('\0')) throw new ShiponceError('build_failed', `${path} is not UTF-8 text. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}
