import { posix } from 'node:path';
import type { Container, ImageInspectInfo } from 'dockerode';
import type { Kept, KeptFiles, Origin, Seeds, Transfer } from '../files/kept-files.js';
import type { Engine } from './engine.js';
import { findImage, releaseImage } from './images.js';
import { folderOf } from './launch.js';
import { LINKED_MOUNT } from './names.js';
import { type Source, transferInContainer } from './volume-tool.js';
import type { createVolumes } from './volumes.js';
import { workdirOf } from './workdir.js';

/** Each volume, and where a container has it. */
export function mountsOf(kept: Kept[] = []): { id: string; path: string }[] {
  const paths = kept.map(
    ({ volumeId, path, inside }) => [volumeId, inside ? `${LINKED_MOUNT}/${volumeId}` : path] as const,
  );
  return [...new Map(paths)].map(([id, path]) => ({ id, path }));
}

/** What `docker` and `swarm` share of keeping files. Each finds an instance's containers in its own way. */
export function createKeptFiles(engine: Engine, volumes: ReturnType<typeof createVolumes>) {
  async function prepareVolumes(projectId: string, image: ImageInspectInfo, kept?: Kept[]): Promise<void> {
    await Promise.all(mountsOf(kept).map(({ id, path }) => volumes.prepare({ id, projectId }, image, path)));
  }

  async function transfer(origin: Origin, transfers: Transfer[], seeds: Seeds, source?: Source) {
    // The target of a move is a part of a mounted volume, whose own transfer follows.
    const kept = transfers.filter(({ action }) => action !== 'move').map((each) => each.kept);
    await prepareVolumes(origin.projectId, await releaseImage(engine, origin.artifact), kept);
    return transferInContainer(engine, origin, transfers, seeds, source);
  }

  const layoutOf: KeptFiles['layoutOf'] = async (artifact, start) => {
    const image = await releaseImage(engine, artifact);
    const declared = Object.keys(image.Config.Volumes ?? {}).map((path) => posix.resolve('/', path));
    return { root: folderOf(image, undefined), folder: folderOf(image, start), volumes: declared };
  };

  async function workdirsIn(origin: Origin & { kept?: Kept[] }, containers: Container[]) {
    // Someone may have removed the image's name, but its container still has the image.
    const artifactOr = async (imageId: string) =>
      (await findImage(engine, origin.artifact)) ? origin.artifact : imageId;
    const opened = containers.map((container) =>
      workdirOf(container, origin.kept ?? [], {
        layout: async (imageId, start) => layoutOf(await artifactOr(imageId), start),
        transfer: async (imageId, source, transfers, seeds) =>
          transfer({ ...origin, artifact: await artifactOr(imageId) }, transfers, seeds, source),
      }),
    );
    return (await Promise.all(opened)).filter((workdir) => workdir !== undefined);
  }

  return { prepareVolumes, layoutOf, seed: transfer, workdirsIn };
}
