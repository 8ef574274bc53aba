import type { Copying } from '../copier/copying.js';
import { createCopying } from '../docker/copying.js';
import type { Engine } from '../docker/engine.js';
import { ownNodeId } from './cluster.js';
import { findHome, settleHome } from './volume-homes.js';

/** A volume and the apps that use it are on one manager, whose engine does the copying as it does under `docker`. */
export function createSwarmCopying(engine: Engine): Copying {
  const local = createCopying(engine);
  return {
    measure: local.measure,
    async reaches(volumes) {
      const [own, ...homes] = await Promise.all([ownNodeId(engine), ...volumes.map(({ id }) => findHome(engine, id))]);
      return homes.every((home) => home === undefined || home === own);
    },
    async start(job) {
      for (const volume of job.write) await settleHome(engine, volume);
      return local.start(job);
    },
  };
}
