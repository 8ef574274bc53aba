import type { Command } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import { labelOf, releaseCommandFailed } from '../commands.js';
import { type Engine, ignoring } from '../docker/engine.js';
import { APP_PREFIX, labelsOf, ours, PORT_LABEL, TOOL_PREFIX, WORK_LABEL } from '../docker/names.js';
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
  const { shared, volumes, tend } = createWorkshop(engine, registry.discard);
  const guard = createGuard(engine, registry);
  const services = createServices(engine);

  /** The node with the project's volume, if that is not this one. */
  async function otherNode(home: string | undefined): Promise<string | undefined> {
    return home === (await ownNodeId(engine)) ? undefined : home;
  }

  async function place(spec: InstanceSpec, command: Command | undefined) {
    const { artifact } = spec.release;
    const [image, network, nodes] = await Promise.all([
      registry.fetch(artifact),
      guard.networkFor(spec.trust),
      listNodes(engine),
    ]);
    const cpus = Math.min(...nodes.map(({ Description }) => Description.Resources.NanoCPUs / 1e9));
    return {
      image,
      ...taskTemplate(engine, spec, command, { image, imageName: registry.nameOf(artifact), network, cpus }),
    };
  }

  return {
    ...services,
    name: 'swarm',
    scope,

    async build(job, plan) {
      if (job.trust === 'tenant') await guard.networkFor(job.trust);
      const built = await shared.build(job, plan);
      if ('artifact' in built) {
        job.log('Pushing the image to the registry\n');
        await registry.push(built.artifact, job.signal);
      }
      return built;
    },

    async start(spec) {
      const { image, template, port, volumePath } = await place(spec, spec.release.start);
      const home = volumePath && (await settleHome(engine, spec.projectId));
      if (volumePath && !(await otherNode(home))) await volumes.prepare(spec, image, volumePath);
      await services.stop(spec.name, 0);
      await createService(engine, {
        Name: APP_PREFIX + spec.name,
        Labels: { ...labelsOf(engine, spec.projectId), [PORT_LABEL]: String(port) },
        Mode: { Replicated: { Replicas: home ? 1 : (spec.release.replicas ?? 1) } },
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
      const { template, volumePath } = await place(spec, command);
      const nodeId = volumePath && (await otherNode(await settleHome(engine, spec.projectId)));
      if (!nodeId) return shared.run(spec, command);
      spec.log(`$ ${labelOf(command)}\n`);
      await runOnNodes(engine, { template, nodeId, work: spec }, async ([outcome]) => {
        if (!outcome) throw nodeAway(nodeId);
        spec.log(await outcome.output());
        if (outcome.task.Status.State !== 'complete') throw releaseCommandFailed(command, exitOf(outcome.task));
      });
    },

    listeners: (name) => listenersOf(engine, registry, name),

    watch(onChange, signal) {
      tend(signal);
      void repeat(engine, 2000, signal, guard.refresh);
      services.watch(onChange, signal);
    },

    async sweep(inUse) {
      const jobs = await listServices(engine, { ...ours(engine), name: [TOOL_PREFIX] });
      await shared.sweep(async () => {
        const used = await inUse();
        for (const { ID, Spec, CreatedAt } of jobs) {
          const left = isLeftOver(used, Spec.Labels[WORK_LABEL] ?? '', Date.parse(CreatedAt) / 1000);
          if (left) await engine.docker.getService(ID).remove().catch(ignoring(404));
        }
        return used;
      });
    },

    async removeVolume(projectId) {
      const nodeId = await otherNode(await findHome(engine, projectId));
      if (nodeId) {
        const Command = ['find', '/volume', '-mindepth', '1', '-maxdepth', '1', '-exec', 'rm', '-rf', '{}', '+'];
        const ContainerSpec = {
          Image: await registry.toolImage(),
          Command,
          User: '0:0',
          Mounts: [mountOf(engine, projectId, '/volume')],
        };
        await runOnNodes(engine, { template: { ContainerSpec }, nodeId }, async ([outcome]) => {
          if (outcome?.task.Status.State !== 'complete') throw nodeAway(nodeId);
        });
      }
      await shared.removeVolume(projectId);
      await forgetHome(engine, projectId);
    },

    async exportVolume(projectId) {
      const nodeId = await otherNode(await findHome(engine, projectId));
      if (!nodeId) return shared.exportVolume(projectId);
      throw new ShiponceError(
        'runtime_unavailable',
        `A project's volume is on Swarm node ${nodeId}. Run the backup with DOCKER_HOST set to that node's engine.`,
      );
    },

    async importVolume(projectId, tar) {
      await shared.importVolume(projectId, tar);
      await forgetHome(engine, projectId);
      await settleHome(engine, projectId);
    },

    exportArtifact: (artifact) => registry.fetch(artifact).then(() => shared.exportArtifact(artifact)),

    async importArtifact(artifact, tar) {
      await shared.importArtifact(artifact, tar);
      await registry.push(artifact);
    },
  };
}

const nodeAway = (nodeId: string) =>
  new ShiponceError(
    'runtime_unavailable',
    `The project's volume is on Swarm node ${nodeId}, which does not take tasks. Bring that node back, then try again.`,
  );
