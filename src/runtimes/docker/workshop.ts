import type { Command } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import { labelOf, releaseCommandFailed } from '../commands.js';
import type { InstanceSpec, Runtime } from '../runtime.js';
import { confinement, createContainer, jobName, runToEnd, usingContainer } from './containers.js';
import { buildDockerfile } from './dockerfile-build.js';
import { type Engine, reasonOf, statusOf } from './engine.js';
import { loadImage, releaseImage } from './images.js';
import { launchOf } from './launch.js';
import { labelsOf } from './names.js';
import { createNetworking, RULES_REFRESH_MS } from './networking.js';
import { buildNode } from './node-build.js';
import { repeat } from './repeat.js';
import { type Sweeping, sweepEngine } from './sweep.js';
import { resumeAbandoned, snapshotVolume } from './volume-snapshot.js';
import { createVolumes, mountOf } from './volumes.js';

type Shared = Pick<
  Runtime,
  'build' | 'run' | 'sweep' | 'removeVolume' | 'exportVolume' | 'importVolume' | 'exportArtifact' | 'importArtifact'
>;

export type Workshop = ReturnType<typeof createWorkshop>;

/** All that happens on the server's own engine under both `docker` and `swarm`: everything but running the apps. */
export function createWorkshop(engine: Engine, onDiscard?: Sweeping['onDiscard']) {
  const networking = createNetworking(engine);
  const volumes = createVolumes(engine);
  const building = new Set<{ projectId: string }>();
  const isBuilding = (projectId: string) => [...building].some((job) => job.projectId === projectId);

  /** The options of a container that runs a release, with its volume made ready. */
  async function containerFor(spec: InstanceSpec, command: Command | undefined) {
    const [image, bridge] = await Promise.all([
      releaseImage(engine, spec.release.artifact),
      networking.bridgeFor(spec.trust),
    ]);
    const { argv, cwd, env, port, volumePath } = launchOf(image, spec, command);
    if (volumePath) await volumes.prepare(spec, image, volumePath);
    const options = {
      Image: spec.release.artifact,
      Entrypoint: argv,
      WorkingDir: cwd,
      Env: env,
      Labels: labelsOf(engine, spec.projectId),
      HostConfig: {
        ...confinement(engine, 'app'),
        NetworkMode: bridge.name,
        Mounts: volumePath ? [mountOf(engine, spec.projectId, volumePath)] : [],
      },
    };
    return { options, bridge, port };
  }

  const shared: Shared = {
    async build(job, plan) {
      building.add(job);
      try {
        return await (plan.type === 'node'
          ? buildNode(engine, networking, job, plan)
          : buildDockerfile(engine, networking, job, plan));
      } catch (error) {
        if (!statusOf(error)) throw error;
        throw new ShiponceError('build_failed', `The Docker engine could not carry out the build: ${reasonOf(error)}`);
      } finally {
        building.delete(job);
      }
    },

    async run(spec, command) {
      const { options } = await containerFor(spec, command);
      spec.log(`$ ${labelOf(command)}\n`);
      const container = await createContainer(engine, jobName(spec.name), options);
      const code = await usingContainer(container, () => runToEnd(container, spec.log), { signal: spec.signal });
      if (code !== 0) throw releaseCommandFailed(command, `exit code ${code}`);
    },

    sweep: (inUse) => sweepEngine(engine, inUse, { isBuilding, onDiscard }),
    removeVolume: volumes.remove,
    importVolume: volumes.import,
    exportVolume: (projectId) => snapshotVolume(engine, projectId),
    exportArtifact: (artifact) => engine.docker.getImage(artifact).get(),
    importArtifact: (_artifact, tar) => loadImage(engine, tar),
  };

  /** Chores for as long as an orchestrator watches. */
  function tend(signal: AbortSignal): void {
    void repeat(engine, RULES_REFRESH_MS, signal, networking.refreshRules);
    void repeat(engine, 15_000, signal, () => resumeAbandoned(engine));
  }

  return { shared, networking, volumes, containerFor, tend };
}
