import { posix } from 'node:path';
import type { Container } from 'dockerode';
import { Header, Pax } from 'tar';
import { sha256 } from '../../files/hash-file.js';
import type { Kept, Origin } from '../files/kept-files.js';
import { takingTurns } from '../turns.js';
import { createContainer, uniqueSuffix, usingContainer } from './containers.js';
import { type Engine, ignoring } from './engine.js';
import { findImage, releaseImage } from './images.js';
import { LINKED_MOUNT, LINKED_TAG, labelsOf, splitImage, TOOL_PREFIX } from './names.js';
import { uidOf } from './volumes.js';

const inTurn = takingTurns();

interface Member {
  path: string;
  uid?: number;
  link?: string;
  /** With neither this nor a link, it is a folder. */
  text?: string;
}

/** A small tar, whole in memory. */
export function tarOf(members: Member[]): Buffer {
  const blocks = members.flatMap(({ path, uid = 0, link, text }) => {
    const body = Buffer.from(text ?? '');
    const type = link ? 'SymbolicLink' : text === undefined ? 'Directory' : 'File';
    const fields = { path: path.slice(1), linkpath: link, size: body.length, uid, gid: uid, mtime: new Date() };
    const header = new Header({ ...fields, type, mode: 0o755 });
    header.encode();
    const extended = header.needPax ? [new Pax(fields).encode()] : [];
    return [...extended, header.block as Buffer, body, Buffer.alloc(-body.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

/** Lets `use` read and write an image's files, in a container that is never started. */
export async function openImage<T>(engine: Engine, origin: Origin, use: (files: Container, uid: number) => Promise<T>) {
  const image = await releaseImage(engine, origin.artifact);
  const container = await createContainer(engine, TOOL_PREFIX + uniqueSuffix(), {
    Image: image.Id,
    Entrypoint: ['never-started'],
    Labels: labelsOf(engine, origin.projectId),
    HostConfig: { NetworkMode: 'none' },
  });
  const work = async () => use(container, Number(await uidOf(container, image.Config.User ?? '')));
  return usingContainer(container, work, { hurried: true });
}

/**
 * The artifact with a link into the volume at each linked path. A file cannot be mounted there, since it could then
 * not be replaced by a rename, and SQLite would put its log outside the volume.
 */
export async function linkedImage(engine: Engine, origin: Origin & { kept?: Kept[] }) {
  const links = (origin.kept ?? [])
    .filter(({ inside }) => inside)
    .map(({ path, volumeId, inside }) => ({ path, link: posix.join(LINKED_MOUNT, volumeId, inside) }));
  if (links.length === 0) return origin.artifact;
  const name = origin.artifact + LINKED_TAG + sha256(JSON.stringify(links)).slice(0, 16);
  await inTurn(name, async () => {
    if (await findImage(engine, name)) return;
    await openImage(engine, origin, async (container, uid) => {
      const folders = new Set<string>();
      for (let folder of new Set(links.map(({ path }) => posix.dirname(path)))) {
        for (; !(await container.infoArchive({ path: folder }).catch(ignoring(404))); folder = posix.dirname(folder))
          folders.add(folder);
      }
      const members = [...[...folders].sort().map((path) => ({ path })), ...links];
      await container.putArchive(tarOf(members.map((member) => ({ ...member, uid }))), { path: '/' });
      await container.commit(splitImage(name));
    });
  });
  return name;
}
