import type { Runtime } from '../runtime.js';
import type { Engine } from './engine.js';
import { createInstances } from './instances.js';
import { createWorkshop } from './workshop.js';

/** Runs builds and apps in containers on one engine. */
export function createDockerRuntime(engine: Engine, scope: string): Runtime {
  const workshop = createWorkshop(engine);
  return {
    ...workshop.shared,
    ...createInstances(engine, workshop),
    name: 'docker',
    scope,
    async build(job, plan) {
      // Says so before the build, if the app could not be reached after it.
      if (plan.type === 'dockerfile' || !plan.outputs) await workshop.networking.access();
      return workshop.shared.build(job, plan);
    },
  };
}
