import type { Volume } from '../runtime.js';
import { createTool, removeContainer, runToEnd, uniqueSuffix } from './containers.js';
import { type Engine, ignoring } from './engine.js';
import { BACKUP_TOOL, ours, PROJECT_LABEL, TOOL_PREFIX, volumeOf } from './names.js';
import { findVolume, mountOf } from './volumes.js';

export const copierName = (projectId: string) => `${BACKUP_TOOL}${projectId}-`;

/** A tar of a volume at one moment. Its app is paused for as long as a copy on the engine's disk takes. */
export async function snapshotVolume(
  engine: Engine,
  { id, projectId }: Volume,
): Promise<NodeJS.ReadableStream | undefined> {
  const { docker } = engine;
  if (!(await findVolume(engine, id))) return undefined;
  const Mounts = [{ ...mountOf(engine, id, '/volume'), ReadOnly: true }];
  const copier = await createTool(
    engine,
    ['cp', '-a', '/volume', '/copy'],
    { Mounts },
    copierName(projectId) + uniqueSuffix(),
  );
  const remove = () => removeContainer(copier).catch(() => {});
  try {
    const using = await docker.listContainers({
      filters: { volume: [volumeOf(engine, id)], status: ['running'] },
    });
    const writers = using.filter(({ Labels }) => Labels[PROJECT_LABEL]).map(({ Id }) => docker.getContainer(Id));
    try {
      for (const writer of writers) await writer.pause().catch(ignoring(404, 409));
      let output = '';
      const code = await runToEnd(copier, (text) => {
        output = (output + text).slice(-1000);
      });
      if (code !== 0) throw new Error(`The volume could not be copied: ${output}`);
    } finally {
      for (const writer of writers) await writer.unpause().catch(ignoring(404, 409, 500));
    }
    return (await copier.getArchive({ path: '/copy/.' })).once('close', remove);
  } catch (error) {
    await remove();
    throw error;
  }
}

/** Resumes apps that a backup paused before it was killed. Their copier has ended, or was never started. */
export async function resumeAbandoned(engine: Engine): Promise<void> {
  const { docker } = engine;
  for (const { Id, Labels } of await docker.listContainers({ filters: { ...ours(engine), status: ['paused'] } })) {
    const name = [TOOL_PREFIX + copierName(Labels[PROJECT_LABEL] ?? '')];
    const copiers = await docker.listContainers({ all: true, filters: { ...ours(engine), name } });
    const atWork = copiers.some(
      ({ State, Created }) => State === 'running' || (State === 'created' && Date.now() / 1000 - Created < 30),
    );
    if (copiers.length > 0 && !atWork)
      await docker
        .getContainer(Id)
        .unpause()
        .catch(ignoring(404, 409, 500));
  }
}
