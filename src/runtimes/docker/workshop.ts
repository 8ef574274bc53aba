import type { Command } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import type { Artifacts, Execution, Exit, InstanceSpec, Volume } from '../runtime.js';
import { adaptImage } from './adapted-image.js';
import { confinement } from './containers.js';
import { buildDockerfile } from './dockerfile-build.js';
import { type Engine, reasonOf, statusOf } from './engine.js';
import { healthCheckOf } from './health-check.js';
import { findImage, loadImage, releaseImage } from './images.js';
import { createKeptFiles, mountsOf } from './kept-files.js';
import { launchOf, type Purpose } from './launch.js';
import { linkedImage } from './linked-image.js';
import { labelsOf } from './names.js';
import { createNetworking, RULES_REFRESH_MS } from './networking.js';
import { pinImage } from './pinned-image.js';
import { createPrivateNetworks } from './private-networks.js';
import { repeat } from './repeat.js';
import { runInContainer } from './runs.js';
import { buildSteps } from './steps-build.js';
import { endStrayContainers, type Sweeping, sweepEngine } from './sweep.js';
import { resumeAbandoned, snapshotVolume } from './volume-snapshot.js';
import { createVolumes, mountOf } from './volumes.js';
import { lacksShell } from './without-shell.js';

export type Workshop = ReturnType<typeof createWorkshop>;

/** All that happens on the server's own engine under both `docker` and `swarm`: everything but running the apps. */
export function createWorkshop(engine: Engine, driver: 'bridge' | 'overlay', onDiscard?: Sweeping['onDiscard']) {
  const networking = createNetworking(engine);
  const volumes = { ...createVolumes(engine), export: (volume: Volume) => snapshotVolume(engine, volume) };
  const files = createKeptFiles(engine, volumes);
  const networks = createPrivateNetworks(engine, driver);
  const building = new Set<{ projectId: string }>();
  const isBuilding = (projectId: string) => [...building].some((job) => job.projectId === projectId);

  /** The options of a container that runs a release, with its volume made ready. */
  async function containerFor(spec: InstanceSpec, command: Command | undefined, purpose: Purpose) {
    const [image, bridge] = await Promise.all([releaseImage(engine, spec.artifact), networking.bridgeFor(spec.trust)]);
    const { argv, cwd, env, port } = launchOf(
      image,
      spec,
      command,
      purpose,
      await lacksShell(engine, spec, image, command),
    );
    await files.prepareVolumes(spec.projectId, image, spec.kept);
    const options = {
      Image: await linkedImage(engine, spec),
      Entrypoint: argv,
      WorkingDir: cwd,
      Env: env,
      Healthcheck: healthCheckOf(engine, spec.service, purpose),
      Labels: labelsOf(engine, spec.projectId),
      HostConfig: {
        ...confinement(engine, 'app'),
        NetworkMode: bridge.name,
        Mounts: mountsOf(spec.kept).map(({ id, path }) => mountOf(engine, id, path)),
      },
    };
    return { options, bridge, port };
  }

  const artifacts: Artifacts = {
    async build(job, plan) {
      building.add(job);
      try {
        if (plan.type === 'steps') return await buildSteps(engine, networking, job, plan);
        const built = await (plan.type === 'image'
          ? pinImage(engine, job, plan)
          : buildDockerfile(engine, networking, job, plan));
        if ('artifact' in built) await adaptImage(engine, job, built.artifact);
        return built;
      } catch (error) {
        if (!statusOf(error)) throw error;
        throw new ShiponceError('build_failed', `The Docker engine could not carry out the build: ${reasonOf(error)}`);
      } finally {
        building.delete(job);
      }
    },

    has: async (artifact) => (await findImage(engine, artifact)) !== undefined,
    sweep: (inUse) => sweepEngine(engine, inUse, { isBuilding, onDiscard, networks }),
    export: (artifact) => engine.docker.getImage(artifact).get(),
    import: (_artifact, tar) => loadImage(engine, tar),
  };

  async function run(execution: Execution, command: Command | undefined): Promise<Exit> {
    const { options } = await containerFor(execution, command, 'run');
    return runInContainer(engine, networks, execution, options, async (container) => {
      if (!execution.afterwards) return;
      for (const workdir of await files.workdirsIn(execution, [container])) await execution.afterwards(workdir);
    });
  }

  /** Chores for as long as an orchestrator watches. */
  function tend(signal: AbortSignal): void {
    void repeat(engine, RULES_REFRESH_MS, signal, networking.refreshRules);
    void repeat(engine, 15_000, signal, () => resumeAbandoned(engine));
  }

  const endStrays = (work: () => Promise<Set<string>>) => endStrayContainers(engine, networks, work);

  return { artifacts, run, endStrays, networking, networks, volumes, files, containerFor, tend };
}
