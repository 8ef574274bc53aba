import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Container, ImageInspectInfo, MountSettings } from 'dockerode';
import { tarMembers } from '../../sources/archives/tar.js';
import type { Volume } from '../runtime.js';
import { takingTurns } from '../turns.js';
import { createContainer, createTool, removeContainer, runTool, uniqueSuffix, usingContainer } from './containers.js';
import { type Engine, ignoring } from './engine.js';
import { BACKUP_TOOL, labelsOf, ours, TOOL_PREFIX, volumeOf } from './names.js';

export const findVolume = (engine: Engine, id: string) =>
  engine.docker.getVolume(volumeOf(engine, id)).inspect().catch(ignoring(404));

/** NoCopy, or the engine would give an empty volume back to root at every start. */
export const mountOf = (engine: Engine, id: string, Target: string) =>
  ({ Type: 'volume', Source: volumeOf(engine, id), Target, VolumeOptions: { NoCopy: true } }) as MountSettings;

const createVolume = (engine: Engine, { id, projectId }: Volume) =>
  engine.docker.createVolume({ Name: volumeOf(engine, id), Labels: labelsOf(engine, projectId) });

export function createVolumes(engine: Engine) {
  /** Who each volume was last given to, to spare the next start that work. */
  const givenTo = new Map<string, string>();

  const inTurn = takingTurns();

  async function remove({ id }: Volume): Promise<void> {
    givenTo.delete(id);
    // Swarm removes the containers of ended tasks in its own time.
    const filters = {
      ...ours(engine),
      volume: [volumeOf(engine, id)],
      status: ['created', 'exited', 'removing', 'dead'],
    };
    for (const { Id } of await engine.docker.listContainers({ all: true, filters }))
      await removeContainer(engine.docker.getContainer(Id));
    await engine.docker.getVolume(volumeOf(engine, id)).remove().catch(ignoring(404));
  }

  return {
    remove,

    /** Makes the volume if it is new, with the image's files at that path, and gives it to the image's user. */
    prepare: ({ id, projectId }: Volume, image: ImageInspectInfo, path: string) =>
      inTurn(id, async () => {
        const exists = await findVolume(engine, id);
        const { User = '' } = image.Config;
        if (exists && givenTo.get(id) === User) return;
        if (!exists) await createVolume(engine, { id, projectId });
        const seeding = await createContainer(engine, TOOL_PREFIX + uniqueSuffix(), {
          Image: image.Id,
          Entrypoint: ['never-started'],
          Labels: labelsOf(engine, projectId),
          HostConfig: {
            NetworkMode: 'none',
            Mounts: exists ? [] : [{ Type: 'volume', Source: volumeOf(engine, id), Target: path }],
          },
        });
        const uid = await usingContainer(seeding, () => uidOf(seeding, User));
        if (uid !== '0') {
          const argv = ['find', '/volume', '!', '-user', uid, '-exec', 'chown', '-h', uid, '{}', '+'];
          await runTool(engine, argv, { Mounts: [mountOf(engine, id, '/volume')] });
        }
        givenTo.set(id, User);
      }),

    async import({ id, projectId }: Volume, tar: NodeJS.ReadableStream): Promise<void> {
      await remove({ id, projectId });
      await createVolume(engine, { id, projectId });
      const holder = await createTool(
        engine,
        ['never-started'],
        { Mounts: [mountOf(engine, id, '/volume')] },
        BACKUP_TOOL + uniqueSuffix(),
      );
      await usingContainer(holder, () => holder.putArchive(tar, { path: '/volume' }));
    },
  };
}

export async function uidOf(container: Container, user: string): Promise<string> {
  const [name = ''] = user.split(':');
  if (/^\d*$/.test(name)) return name || '0';
  const archive = await container.getArchive({ path: '/etc/passwd' }).catch(ignoring(404));
  let users = '';
  if (archive) {
    const { value: file } = await tarMembers(archive as AsyncIterable<Buffer>).next();
    if (file?.type === 'file' && file.size <= 2 ** 20) users = await text(file.bytes());
    (archive as Readable).destroy();
  }
  const uid =
    users
      .split('\n')
      .find((line) => line.startsWith(`${name}:`))
      ?.split(':')[2] ?? '';
  // An unknown user fails at the start, with the engine's reason.
  return /^\d+$/.test(uid) ? uid : '0';
}
