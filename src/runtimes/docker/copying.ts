import { readdir, readFile } from 'node:fs/promises';
import { PassThrough, Readable } from 'node:stream';
import type { ContainerInfo, VolumeInspectInfo } from 'dockerode';
import { TAR_END, tarEntry } from '../../files/tar.js';
import { type Copying, PROGRAM, type Writers } from '../copier/copying.js';
import type { Volume } from '../runtime.js';
import { createContainer, removeContainer, uniqueSuffix } from './containers.js';
import { type Engine, ignoring } from './engine.js';
import { nodeImage } from './images.js';
import { INSTALLATION_LABEL, INSTANCE_PREFIXES, labelsOf, PROJECT_LABEL, TOOL_PREFIX, volumeOf } from './names.js';
import { attach } from './runs.js';
import { frames } from './streams.js';
import { copierName } from './volume-snapshot.js';
import { findVolume, mountOf } from './volumes.js';

/** Runs the copier in a container that has only the job's volumes, so that no link in one of them leads anywhere else. */
export function createCopying(engine: Engine): Copying {
  const { docker } = engine;
  const pathOf = ({ id }: Volume) => `/volumes/${id}`;

  async function writersOf(volumes: Volume[]): Promise<Writers> {
    const filters = { volume: volumes.map(({ id }) => volumeOf(engine, id)), status: ['running'] };
    const using = volumes.length > 0 ? await docker.listContainers({ filters }) : [];
    const apps = using.filter(({ Labels }) => Labels[PROJECT_LABEL]).map(({ Id }) => docker.getContainer(Id));
    return {
      processes: { groups: [], pids: [] },
      async whilePaused(work) {
        const pausing = apps.map((app) => app.pause().catch(ignoring(404, 409)));
        try {
          await Promise.all(pausing);
          return await work();
        } finally {
          await Promise.allSettled(pausing);
          await Promise.all(apps.map((app) => app.unpause().catch(ignoring(404, 409, 500))));
        }
      },
    };
  }

  return {
    reaches: async () => true,

    async start({ projectId, read, write }) {
      for (const { id, projectId } of write)
        await docker.createVolume({ Name: volumeOf(engine, id), Labels: labelsOf(engine, projectId) });
      const found = await Promise.all(read.map(({ id }) => findVolume(engine, id)));
      const present = read.filter((_, index) => found[index]);
      const volumes = [...present, ...write];
      // By this name the engine's chores find an app that a killed server left paused.
      const container = await createContainer(engine, TOOL_PREFIX + copierName(projectId) + uniqueSuffix(), {
        Image: (await nodeImage(engine)).Id,
        Entrypoint: ['node', '/copier/main.js'],
        User: '0:0',
        Labels: labelsOf(engine),
        OpenStdin: true,
        StdinOnce: true,
        HostConfig: {
          NetworkMode: 'none',
          LogConfig: { Type: 'none', Config: {} },
          Mounts: volumes.map((volume) => mountOf(engine, volume.id, pathOf(volume))),
        },
      });
      try {
        await container.putArchive(Readable.from(programTar()), { path: '/' });
        const socket = await attach(engine, container, { stdin: true, stdout: true, stderr: true });
        const output = new PassThrough();
        let complaints = '';
        async function listen() {
          for await (const whole of frames(socket)) {
            for (const [name, bytes] of whole) {
              if (name === 'stdout') output.write(bytes);
              else complaints = (complaints + bytes).slice(-1000);
            }
          }
        }
        const end = () => output.end();
        listen().then(end, end);
        await container.start();
        return {
          paths: Object.fromEntries(volumes.map((volume) => [volume.id, pathOf(volume)])),
          input: socket,
          output,
          complaints: () => complaints,
          findWriters: () => writersOf(present),
          stop: () => removeContainer(container).finally(() => socket.destroy()),
        };
      } catch (error) {
        await removeContainer(container);
        throw error;
      }
    },

    async measure(volumes) {
      const usage: { Volumes?: VolumeInspectInfo[]; Containers?: (ContainerInfo & { SizeRw?: number })[] } =
        await docker.df();
      const bytes = new Map<string, number>();
      // The engine gives -1 for a size that it does not know.
      const add = (projectId: string | undefined, size = 0) =>
        projectId && bytes.set(projectId, (bytes.get(projectId) ?? 0) + Math.max(size, 0));
      const owners = new Map(volumes.map(({ id, projectId }) => [volumeOf(engine, id), projectId]));
      for (const { Name, UsageData } of usage.Volumes ?? []) add(owners.get(Name), UsageData?.Size);
      for (const { Labels, Names, SizeRw } of usage.Containers ?? []) {
        const isInstance = INSTANCE_PREFIXES.some((prefix) => Names[0]?.startsWith(`/${prefix}`));
        if (isInstance && Labels[INSTALLATION_LABEL] === engine.installationId) add(Labels[PROJECT_LABEL], SizeRw);
      }
      return bytes;
    },
  };
}

async function* programTar() {
  const names = (await readdir(PROGRAM)).filter((name) => name.endsWith('.js'));
  const files = await Promise.all(names.map(async (name) => [name, await readFile(new URL(name, PROGRAM))] as const));
  for (const [name, bytes] of [...files, ['package.json', Buffer.from('{"type":"module"}')] as const])
    yield* tarEntry({ path: `copier/${name}`, size: bytes.length, mode: 0o644 }, [bytes]);
  yield TAR_END;
}
