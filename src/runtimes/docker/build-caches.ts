import type { MountSettings } from 'dockerode';
import type { InUse } from '../runtime.js';
import { type Engine, ignoring } from './engine.js';
import { labelsOf, ours, PROJECT_LABEL } from './names.js';

export const CACHE_FOLDER = '/cache';
const CACHE_LABEL = 'shiponce.cache';
/** No tool ever removes what it has cached, so a project's caches are emptied this often. */
const KEPT_MS = 30 * 24 * 3_600_000;

/** The volume that holds a project's caches. The engine makes it when it is first mounted. */
export const cacheMountOf = (engine: Engine, projectId: string) =>
  ({
    Type: 'volume',
    Source: `shiponce-cache-${engine.installationId}-${projectId}`,
    Target: CACHE_FOLDER,
    VolumeOptions: { NoCopy: true, Labels: { ...labelsOf(engine, projectId), [CACHE_LABEL]: 'true' } },
  }) as unknown as MountSettings;

export async function listCaches(engine: Engine) {
  const filters = { label: [...ours(engine).label, CACHE_LABEL] };
  return (await engine.docker.listVolumes({ filters })).Volumes ?? [];
}

/** Removes the caches that are old or whose project is gone. The engine refuses one that a build has mounted. */
export async function sweepCaches(engine: Engine, caches: Awaited<ReturnType<typeof listCaches>>, used: InUse) {
  for (const cache of caches) {
    const isOld = Date.now() - Date.parse((cache as { CreatedAt?: string }).CreatedAt ?? '') > KEPT_MS;
    if (isOld || !used.projectIds.has(cache.Labels[PROJECT_LABEL] ?? '')) {
      await engine.docker.getVolume(cache.Name).remove().catch(ignoring(404, 409));
    }
  }
}
