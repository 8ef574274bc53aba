import type { Runtime } from '../runtime.js';
import { createCopying } from './copying.js';
import type { Engine } from './engine.js';
import { createInstances } from './instances.js';
import { createContainerPostgres } from './postgres.js';
import { createWorkshop } from './workshop.js';

/** Runs builds and apps in containers on one engine. */
export function createDockerRuntime(engine: Engine, scope: string): Runtime {
  const workshop = createWorkshop(engine, 'bridge');
  const { find, ...instances } = createInstances(engine, workshop);
  const { layoutOf, seed, workdirsIn } = workshop.files;
  return {
    name: 'docker',
    scope,
    postgres: createContainerPostgres(engine),
    artifacts: {
      ...workshop.artifacts,
      async build(job, recipe) {
        // Says so before the build, if the app could not be reached after it.
        if (recipe.type !== 'steps' || !recipe.outputs) await workshop.networking.access();
        return workshop.artifacts.build(job, recipe);
      },
    },
    running: { ...instances, run: workshop.run, endStrays: workshop.endStrays },
    volumes: workshop.volumes,
    files: { layoutOf, seed, workdirsOf: async (instance) => workdirsIn(instance, [await find(instance.name)]) },
    copying: createCopying(engine),
  };
}
