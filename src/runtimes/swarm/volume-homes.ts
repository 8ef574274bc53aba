import { type Engine, ignoring } from '../docker/engine.js';
import { labelsOf, volumeOf } from '../docker/names.js';
import type { Kept } from '../files/kept-files.js';
import type { Volume } from '../runtime.js';
import { ownNodeId } from './cluster.js';

/**
 * A volume is made on the manager that first needs it, where it can be backed up. A Swarm config records that node,
 * and as its name is unique, two managers cannot both be first.
 */
const recordOf = (engine: Engine, id: string) => engine.docker.getConfig(volumeOf(engine, id));

export async function findHome(engine: Engine, id: string): Promise<string | undefined> {
  const record = await recordOf(engine, id).inspect().catch(ignoring(404));
  return record && Buffer.from(record.Spec?.Data ?? '', 'base64').toString();
}

export async function settleHome(engine: Engine, { id, projectId }: Volume, nodeId?: string): Promise<string> {
  const found = await findHome(engine, id);
  if (found) return found;
  const home = nodeId ?? (await ownNodeId(engine));
  const Data = Buffer.from(home).toString('base64');
  try {
    await engine.docker.createConfig({ Name: volumeOf(engine, id), Labels: labelsOf(engine, projectId), Data });
    return home;
  } catch (error) {
    // Swarm answers a lost race with 409 or with 500.
    return (await findHome(engine, id)) ?? Promise.reject(error);
  }
}

/** The node that has the volumes of these paths. A new volume settles where the others are. */
export async function homeOf(engine: Engine, projectId: string, kept: Kept[] = []): Promise<string | undefined> {
  const ids = [...new Set(kept.map(({ volumeId }) => volumeId))];
  let home = (await Promise.all(ids.map((id) => findHome(engine, id)))).find(Boolean);
  for (const id of ids) home = await settleHome(engine, { id, projectId }, home);
  return home;
}

export async function forgetHome(engine: Engine, id: string): Promise<void> {
  await recordOf(engine, id).remove().catch(ignoring(404));
}
