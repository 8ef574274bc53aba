import type { IncomingMessage } from 'node:http';
import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import type { Container } from 'dockerode';
import { tarMembers } from '../../sources/archives/tar.js';
import { DATABASE } from '../files/file-kinds.js';
import { type Difference, isWithin, type Kept, type Workdir } from '../files/kept-files.js';
import { ignoring } from './engine.js';
import { LINKED_MOUNT } from './names.js';
import type { Source } from './volume-tool.js';

const KINDS = ['changed', 'added', 'deleted'] as const;
/** The bits of Go's file mode that give a type, and the one of a folder. */
const [TYPE_BITS, FOLDER_BIT] = [0x8f280000, 0x80000000];
const REMEMBERED_MS = 120_000;

/**
 * The engine's diff walks the whole image, while the size of a container's own layer comes at once. So a diff is used
 * again for as long as that size stays the same. It is made anew when the container has stopped, and so misses nothing then.
 */
const recent = new Map<string, { size: number; running: boolean; changes: Promise<Difference[]> }>();

async function changesOf(container: Container, running: boolean): Promise<Difference[]> {
  async function ask(): Promise<Difference[]> {
    const changes: { Path: string; Kind: 0 | 1 | 2 }[] | null = await container.changes();
    return (changes ?? []).map(({ Path, Kind }) => ({ path: Path, kind: KINDS[Kind] }));
  }
  const { SizeRw: size = -1 } = (await container.inspect({ size: true } as object)) as { SizeRw?: number };
  const known = recent.get(container.id);
  if (known?.size === size && known.running === running && size >= 0) return known.changes;
  const entry = { size, running, changes: ask() };
  const forget = () => recent.get(container.id) === entry && recent.delete(container.id);
  recent.set(container.id, entry);
  entry.changes.catch(forget);
  setTimeout(forget, REMEMBERED_MS).unref();
  return entry.changes;
}

/** The steps that need the image, whose id they are given. */
interface WithImage {
  layout(imageId: string, ...rest: Parameters<Workdir['layout']>): ReturnType<Workdir['layout']>;
  transfer(imageId: string, source: Source, ...rest: Parameters<Workdir['transfer']>): ReturnType<Workdir['transfer']>;
}

/** A container's own layer, and the volumes that the engine made for it alone. Undefined if it is gone. */
export async function workdirOf(
  container: Container,
  kept: Kept[],
  { layout, transfer }: WithImage,
): Promise<Workdir | undefined> {
  const found = await container.inspect().catch(ignoring(404));
  if (!found || found.State.Status === 'created' || found.State.Status === 'removing') return undefined;
  const inUse = found.State.Running;
  const mounts = [LINKED_MOUNT, ...found.Mounts.map(({ Destination }) => Destination)];
  const anonymous = found.Mounts.filter(({ Name = '' }) => /^[\da-f]{64}$/.test(Name));

  async function differences(): Promise<Difference[]> {
    const changes = await changesOf(container, inUse);
    return [
      ...changes.filter(({ path }) => !mounts.some((mount) => isWithin(path, mount) || isWithin(mount, path))),
      ...anonymous.map(({ Destination }) => ({ path: Destination, kind: 'added' as const })),
    ];
  }

  async function during(top: string, copy: () => Promise<void>): Promise<void> {
    const needsPause = ({ path }: Difference) =>
      path.startsWith(top) && (DATABASE.test(path) || path.endsWith('-wal') || mounts.includes(path));
    if (!inUse || !(await differences()).some(needsPause)) return copy();
    await container.pause().catch(ignoring(409));
    await copy().finally(() => container.unpause().catch(ignoring(404, 409, 500)));
  }

  return {
    shared: false,
    inUse,
    layout: (start) => layout(found.Image, start),
    differences,
    async stat(path) {
      const response: IncomingMessage | undefined = await container.infoArchive({ path }).catch(ignoring(404));
      const header = response?.resume().headers['x-docker-container-path-stat'];
      if (!header) return undefined;
      const { mode, mtime } = JSON.parse(Buffer.from(String(header), 'base64').toString());
      const type = mode & FOLDER_BIT ? 'folder' : mode & TYPE_BITS ? 'other' : 'file';
      return { type, mtimeMs: Date.parse(mtime) };
    },
    wasLinked: async (path) => kept.some((each) => each.path === path && each.inside !== ''),
    async *filesIn(folder) {
      const tar = (await container.getArchive({ path: folder }).catch(ignoring(404))) as Readable | undefined;
      try {
        for await (const { name, type } of tar ? tarMembers(tar) : [])
          if (type !== 'folder') yield posix.join(posix.dirname(folder), name);
      } finally {
        tar?.destroy();
      }
    },
    transfer: (transfers, seeds) => transfer(found.Image, { container, during }, transfers, seeds),
  };
}
