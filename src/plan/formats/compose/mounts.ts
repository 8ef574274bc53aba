import { posix } from 'node:path';
import type { AddedFiles } from '../../plan.js';
import { folderOf, invalid, isIn, nameOf, relativeTo, type SourceFiles, within } from '../../source-files.js';
import { refused } from './keys.js';
import type { Compose } from './read.js';
import type { ComposeService } from './schema.js';

/** A container's clock is UTC without them. */
const CLOCK = /^\/etc\/(localtime|timezone)$/;
/** Where programs only read. */
const READ_ONLY_PLACE = /^\/(etc|usr\/(share|local\/(etc|apache2|bin))|docker-entrypoint[^/]*)(\/|$)/;
const DATA_FOLDER = /^(\w*data|db|uploads?|media|storage|files|instance)$/i;
const DATA_FILE = /\.(db|sqlite3?|log)$/;

export interface Mounts {
  /** The paths whose contents outlast publishes. */
  kept: string[];
  /** For the folders among those, the name by which services share them. */
  names: Record<string, string>;
  added: AddedFiles[];
  ignored: string[];
  breaches: string[];
}

/** A path of the compose file's, as a path of the source. Undefined if it lies outside. */
export function pathInSource({ path }: Compose, written: string): string | undefined {
  const joined = within(folderOf(path), written.replaceAll('\\', '/').normalize('NFC'));
  return /^([/~\\]|[a-z]:)/i.test(written) || /^\.\.(\/|$)/.test(joined) ? undefined : joined;
}

/**
 * Turns a service's mounts into volumes, and into files that are added to its image. Nothing of the machine is ever
 * mounted. `context` is the folder that it is built from, if it is built.
 */
export function mountsOf(
  files: SourceFiles,
  compose: Compose,
  name: string,
  service: ComposeService,
  context?: string,
) {
  const mounts: Mounts = { kept: [], names: {}, added: [], ignored: [], breaches: [] };
  const volumes = [...(service.volumes ?? []), ...grantsOf(compose, name, service)].map((each) => ({
    ...each,
    target: posix.resolve('/', each.target),
  }));

  function keep(target: string, shared?: string): void {
    if (target === '/' || /[:,\n]/.test(target))
      throw invalid(compose.path, `${name} cannot have a volume at ${target}`);
    if (shared && Object.values(mounts.names).includes(shared))
      throw refused(compose.path, `${name} mounts ${shared} at two paths. Give each a volume of its own`);
    mounts.kept.push(target);
    if (shared) mounts.names[target] = shared;
  }

  function bind(source: string, target: string, readOnly: boolean): void {
    const real = files.real(source);
    const isFolder = files.hasFolder(real);
    if (!isFolder && !files.has(real)) {
      const isFile = /[^/]\.[a-z]\w+$/i.test(source) && !DATA_FILE.test(source);
      if (nameOf(source).startsWith('.env')) mounts.ignored.push(`the mount of ${source}, which was not uploaded`);
      else if (isFile) throw invalid(compose.path, `${name} mounts ${source}, and no such file was uploaded`);
      else keep(target, DATA_FILE.test(source) ? undefined : `./${source}`);
      return;
    }
    const isCode = context !== undefined && (isIn(real, context) || isIn(context, real));
    const entries = (isFolder ? files.below(real) : [real]).map((path) => [
      isFolder ? relativeTo(real, path) : '',
      files.manifest.get(path),
    ]);
    // What a build installed beside the code stays, as does what a deeper mount keeps.
    const merges =
      (context !== undefined && isIn(real, context)) || volumes.some((each) => each.target.startsWith(`${target}/`));
    mounts.added.push({ target, replaces: isFolder && !merges, entries: entries as AddedFiles['entries'] });
    const mayWrite = !readOnly && !READ_ONLY_PLACE.test(target);
    const holdsData = isFolder ? !isCode || DATA_FOLDER.test(nameOf(real)) : DATA_FILE.test(real);
    if (mayWrite && holdsData) keep(target, isFolder ? `./${real}` : undefined);
  }

  for (const { type, source, target, read_only = false, volume } of volumes) {
    const inSource = type === 'bind' ? pathInSource(compose, source ?? '') : undefined;
    if (type === 'tmpfs') mounts.ignored.push(`the tmpfs at ${target}`);
    else if (type === 'bind' && CLOCK.test(source ?? '')) mounts.ignored.push(`the mount of ${source}`);
    else if (inSource !== undefined) bind(inSource, target, read_only);
    else if (type !== 'volume')
      mounts.breaches.push(/\.sock$/.test(source ?? '') ? `the engine's socket ${source}` : `the host path ${source}`);
    else if (volume?.subpath) throw refused(compose.path, `${name} mounts a "subpath". Give it a volume of its own`);
    else if (!source) {
      // Inside a mounted folder, a volume with no name only keeps the image's files from being hidden.
      if (!volumes.some((each) => each.type === 'bind' && target.startsWith(`${each.target}/`)))
        keep(target, `${name} ${target}`);
    } else if (!Object.hasOwn(compose.volumes, source)) {
      throw invalid(compose.path, `${name} mounts the volume ${source}, which "volumes" at the top does not list`);
    } else if (compose.volumes[source]?.driver_opts) mounts.breaches.push(`driver_opts of the volume ${source}`);
    else {
      keep(target, source);
      if (compose.volumes[source]?.external) mounts.ignored.push(`"external" of ${source}, which starts empty`);
    }
  }
  mounts.added.sort((a, b) => a.target.length - b.target.length);
  return mounts;
}

/** `configs` and `secrets`, as the mounts that they stand for. */
function grantsOf(compose: Compose, name: string, service: ComposeService): NonNullable<ComposeService['volumes']> {
  return (['configs', 'secrets'] as const).flatMap((kind) =>
    (service[kind] ?? []).map(({ source, target = source }) => {
      const file = compose[kind][source]?.file;
      if (typeof file !== 'string')
        throw refused(compose.path, `${source} in the "${kind}" of ${name} has no "file". Pass it under "environment"`);
      return {
        type: 'bind',
        source: file,
        target: posix.resolve(kind === 'secrets' ? '/run/secrets' : '/', target),
        read_only: true,
      };
    }),
  );
}
