import type { Command } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import { type Engine, ignoring } from '../docker/engine.js';
import { APP_PREFIX, labelsOf, ours, PORT_LABEL, SERVICE_LABEL, TOOL_PREFIX, WORK_LABEL } from '../docker/names.js';
import { repeat } from '../docker/repeat.js';
import { isLeftOver } from '../docker/sweep.js';
import { mountOf } from '../docker/volumes.js';
import { createWorkshop } from '../docker/workshop.js';
import type { InstanceSpec, Runtime } from '../runtime.js';
import { createService, exitOf, listNodes, listServices, ownNodeId } from './cluster.js';
import { createGuard, ON_GUARDED_NODE } from './guard.js';
import { runOnNodes } from './jobs.js';
import { listenersOf } from './listeners.js';
import { createRegistry } from './registry.js';
import { createServices } from './services.js';
import { SECOND, taskTemplate } from './task-template.js';
import { findHome, forgetHome, settleHome } from './volume-homes.js';

/** Builds on a manager's engine as `docker` does, pushes to the registry, and runs each instance as a service. */
export function createSwarmRuntime(engine: Engine, scope: string): Runtime {
  const registry = createRegistry(engine);
  const workshop = createWorkshop(engine, registry.discard);
  const guard = createGuard(engine, registry);
  const services = createServices(engine);

  /** The node with the project's volume, if that is not this one. */
  async function otherNode(home: string | undefined): Promise<string | undefined> {
    return home === (await ownNodeId(engine)) ? undefined : home;
  }

  async function place(spec: InstanceSpec, command: Command | undefined) {
    const { artifact } = spec;
    const [image, network, nodes] = await Promise.all([
      registry.fetch(artifact),
      guard.networkFor(spec.trust),
      listNodes(engine),
    ]);
    const cpus = Math.min(...nodes.map(({ Description }) => Description.Resources.NanoCPUs / 1e9));
    return {
      image,
      volume: spec.service.volume && spec.volumeId ? { id: spec.volumeId, projectId: spec.projectId } : undefined,
      ...taskTemplate(engine, spec, command, { image, imageName: registry.nameOf(artifact), network, cpus }),
    };
  }

  async function endStrays(claims: () => Promise<Set<string>>): Promise<void> {
    const jobs = await listServices(engine, { ...ours(engine), name: [TOOL_PREFIX] });
    if (jobs.length === 0) return;
    const work = await claims();
    for (const { ID, Spec, CreatedAt } of jobs) {
      const left = isLeftOver({ work }, Spec.Labels[WORK_LABEL] ?? '', Date.parse(CreatedAt) / 1000);
      if (left) await engine.docker.getService(ID).remove().catch(ignoring(404));
    }
  }

  return {
    name: 'swarm',
    scope,

    artifacts: {
      async build(job, recipe) {
        if (job.trust === 'tenant') await guard.networkFor(job.trust);
        const built = await workshop.artifacts.build(job, recipe);
        if ('artifact' in built) {
          job.log('Pushing the image to the registry\n');
          await registry.push(built.artifact, job.signal);
        }
        return built;
      },
      has: (artifact) =>
        registry.fetch(artifact).then(
          () => true,
          (error) => (error.code === 'image_unavailable' ? false : Promise.reject(error)),
        ),
      async sweep(inUse) {
        await endStrays(async () => (await inUse()).work);
        await workshop.artifacts.sweep(inUse);
      },
      export: (artifact) => registry.fetch(artifact).then(() => workshop.artifacts.export(artifact)),
      async import(artifact, tar) {
        await workshop.artifacts.import(artifact, tar);
        await registry.push(artifact);
      },
    },

    running: {
      ...services,

      async start(spec) {
        const { image, template, port, volume, volumePath } = await place(spec, spec.service.start);
        const home = volume && (await settleHome(engine, volume));
        if (volume && volumePath && !(await otherNode(home))) await workshop.volumes.prepare(volume, image, volumePath);
        await services.stop(spec.name, 0);
        await createService(engine, {
          Name: APP_PREFIX + spec.name,
          Labels: {
            ...labelsOf(engine, spec.projectId),
            [PORT_LABEL]: String(port),
            [SERVICE_LABEL]: spec.service.name,
          },
          Mode: { Replicated: { Replicas: home ? 1 : (spec.service.replicas ?? 1) } },
          TaskTemplate: {
            ...template,
            ContainerSpec: { ...template.ContainerSpec, Labels: labelsOf(engine, spec.projectId) },
            // Needed to move tasks off a lost node. The delay lets the orchestrator see a crash, and apply its back-off.
            RestartPolicy: { Condition: 'any', Delay: 5 * SECOND },
            Placement: { Constraints: [ON_GUARDED_NODE, ...(home ? [`node.id==${home}`] : [])] },
          },
          EndpointSpec: { Mode: 'dnsrr', Ports: [{ Protocol: 'tcp', TargetPort: port, PublishMode: 'host' }] },
        });
      },

      async run(spec, command) {
        const { template, volume } = await place(spec, command);
        const nodeId = volume && (await otherNode(await settleHome(engine, volume)));
        if (!nodeId) return workshop.run(spec, command);
        return runOnNodes(engine, { template, nodeId, work: spec }, async ([outcome]) => {
          if (!outcome) throw nodeAway(nodeId);
          spec.log(await outcome.output());
          const { State, ContainerStatus } = outcome.task.Status;
          return { code: State === 'complete' ? 0 : ContainerStatus?.ExitCode || 1, exit: exitOf(outcome.task) };
        });
      },

      async endStrays(work) {
        await Promise.all([endStrays(work), workshop.endStrays(work)]);
      },

      listeners: (name) => listenersOf(engine, registry, name),

      watch(onChange, signal) {
        workshop.tend(signal);
        void repeat(engine, 2000, signal, guard.refresh);
        services.watch(onChange, signal);
      },
    },

    volumes: {
      async remove(volume) {
        const nodeId = await otherNode(await findHome(engine, volume.id));
        if (nodeId) {
          const Command = ['find', '/volume', '-mindepth', '1', '-maxdepth', '1', '-exec', 'rm', '-rf', '{}', '+'];
          const ContainerSpec = {
            Image: await registry.toolImage(),
            Command,
            User: '0:0',
            Mounts: [mountOf(engine, volume.id, '/volume')],
          };
          await runOnNodes(engine, { template: { ContainerSpec }, nodeId }, async ([outcome]) => {
            if (outcome?.task.Status.State !== 'complete') throw nodeAway(nodeId);
          });
        }
        await workshop.volumes.remove(volume);
        await forgetHome(engine, volume.id);
      },

      async export(volume) {
        const nodeId = await otherNode(await findHome(engine, volume.id));
        if (!nodeId) return workshop.volumes.export(volume);
        throw new ShiponceError(
          'runtime_unavailable',
          `A project's volume is on Swarm node ${nodeId}. Run the backup with DOCKER_HOST set to that node's engine.`,
        );
      },

      async import(volume, tar) {
        await workshop.volumes.import(volume, tar);
        await forgetHome(engine, volume.id);
        await settleHome(engine, volume);
      },
    },
  };
}

const nodeAway = (nodeId: string) =>
  new ShiponceError(
    'runtime_unavailable',
    `The project's volume is on Swarm node ${nodeId}, which does not take tasks. Bring that node back, then try again.`,
  );
