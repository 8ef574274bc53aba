import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { TAR_END, tarEntry } from '../../files/tar.js';
import type { AddedFiles } from '../../plan/plan.js';
import type { BuildJob } from '../runtime.js';
import { createContainer, uniqueSuffix, usingContainer } from './containers.js';
import type { Engine } from './engine.js';
import { releaseImage } from './images.js';
import { labelsOf, splitImage, TOOL_PREFIX } from './names.js';
import { uidOf } from './volumes.js';

/** Gives an artifact the user, folder and mounted files that a compose file names. A mount would tie it to one machine. */
export async function adaptImage(engine: Engine, job: BuildJob, artifact: string): Promise<void> {
  const { added = [], user, folder } = job.adaptation ?? {};
  if (added.length === 0 && !user && !folder) return;
  const { Id, Config } = await releaseImage(engine, artifact);
  const container = await createContainer(engine, TOOL_PREFIX + uniqueSuffix(), {
    Image: Id,
    User: user,
    WorkingDir: folder,
    // The new image takes this container's settings, so they are the old one's wherever it has any.
    Healthcheck: undefined,
    ...(!Config.Cmd?.length && !Config.Entrypoint?.length && { Cmd: ['sh'] }),
    Labels: labelsOf(engine, job.projectId),
    HostConfig: {
      NetworkMode: 'none',
      // The engine would make a volume for each, and leave what is put there out of the image.
      Tmpfs: Object.fromEntries(Object.keys(Config.Volumes ?? {}).map((path) => [posix.resolve('/', path), ''])),
    },
  });
  const work = async () => {
    const uid = Number(await uidOf(container, user || Config.User || ''));
    await container.putArchive(Readable.from(tarOf(job, added, uid), { objectMode: false }), { path: '/' });
    await container.commit(splitImage(artifact));
  };
  await usingContainer(container, work, { signal: job.signal });
}

async function* tarOf({ source }: BuildJob, added: AddedFiles[], uid: number) {
  const common = { uid, gid: uid, mtime: new Date() };
  for (const { target, replaces, entries } of added) {
    const folders = new Set<string>();
    const placeOf = (path: string) => posix.join('.', target, path);
    async function* folder(path: string): AsyncGenerator<Uint8Array> {
      if (folders.has(path)) return;
      folders.add(path);
      if (path !== '.') yield* folder(posix.dirname(path));
      yield* tarEntry({ ...common, path: placeOf(path), type: 'Directory', mode: 0o755 });
    }
    // A file takes the place of the image's folder with all that it holds, and the new folder then takes the file's.
    if (replaces) yield* tarEntry({ ...common, path: placeOf(''), size: 0, mode: 0o644 }, []);
    for (const [path, entry] of entries) {
      if (path) yield* folder(posix.dirname(path));
      const header = { ...common, path: placeOf(path), mode: 'link' in entry || entry.executable ? 0o755 : 0o644 };
      if ('link' in entry) yield* tarEntry({ ...header, type: 'SymbolicLink', linkpath: entry.link });
      else yield* tarEntry({ ...header, size: entry.size }, createReadStream(await source.localPath(entry.hash)));
    }
  }
  yield TAR_END;
}
