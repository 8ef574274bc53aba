import type { Command } from '../../contract/release.js';
import { ShiponceError } from '../../errors/error.js';
import { type Engine, ignoring } from '../docker/engine.js';
import type { Purpose } from '../docker/launch.js';
import { linkedImage } from '../docker/linked-image.js';
import { engineNameOf, instanceLabelsOf, ours, TOOL_PREFIX, WORK_LABEL } from '../docker/names.js';
import { repeat } from '../docker/repeat.js';
import { isLeftOver } from '../docker/sweep.js';
import { mountOf } from '../docker/volumes.js';
import { lacksShell } from '../docker/without-shell.js';
import { createWorkshop } from '../docker/workshop.js';
import type { InstanceSpec, Runtime } from '../runtime.js';
import { createService, listNodes, listServices, ownNodeId } from './cluster.js';
import { createSwarmCopying } from './copying.js';
import { endService } from './end-service.js';
import { createGuard, ON_GUARDED_NODE } from './guard.js';
import { runOnNodes } from './jobs.js';
import { createSwarmFiles, haltService, nodeForFiles } from './kept-files.js';
import { listenersOf } from './listeners.js';
import { createSwarmPostgres } from './postgres.js';
import { createRegistry } from './registry.js';
import { nodeAway, runOnOtherNode } from './remote-run.js';
import { createServices } from './services.js';
import { SECOND, taskTemplate } from './task-template.js';
import { findHome, forgetHome, homeOf, settleHome } from './volume-homes.js';

/** Builds on a manager's engine as `docker` does, pushes to the registry, and runs each instance as a service. */
export function createSwarmRuntime(engine: Engine, scope: string): Runtime {
  const registry = createRegistry(engine);
  const workshop = createWorkshop(engine, 'overlay', registry.discard);
  const guard = createGuard(engine, registry);
  const services = createServices(engine, workshop.networks);

  /** The node with the project's volume, if that is not this one. */
  async function otherNode(home: string | undefined): Promise<string | undefined> {
    return home === (await ownNodeId(engine)) ? undefined : home;
  }

  async function place(spec: InstanceSpec, command: Command | undefined, purpose: Purpose) {
    const { artifact, projectId, kept } = spec;
    const [image, network, nodes] = await Promise.all([
      registry.fetch(artifact),
      guard.networkFor(spec.trust),
      listNodes(engine),
    ]);
    const cpus = Math.min(...nodes.map(({ Description }) => Description.Resources.NanoCPUs / 1e9));
    const linked = await linkedImage(engine, spec);
    if (linked !== artifact) await registry.push(linked);
    const withoutShell = await lacksShell(engine, spec, image, command);
    const placed = { image, withoutShell, imageName: registry.nameOf(linked), network, cpus, purpose };
    return {
      image,
      nodes,
      home: await homeOf(engine, projectId, kept),
      taskFor: (overlay?: string) => taskTemplate(engine, spec, command, { ...placed, overlay }),
    };
  }

  async function endStrays(claims: () => Promise<Set<string>>): Promise<void> {
    const jobs = await listServices(engine, { ...ours(engine), name: [TOOL_PREFIX] });
    if (jobs.length === 0) return;
    const work = await claims();
    for (const { ID, Spec, CreatedAt } of jobs) {
      if (!isLeftOver({ work }, Spec.Labels[WORK_LABEL] ?? '', Date.parse(CreatedAt) / 1000)) continue;
      if (Spec.Mode.Replicated) await endService(engine, workshop.networks, ID, 0);
      else await engine.docker.getService(ID).remove().catch(ignoring(404));
    }
  }

  return {
    name: 'swarm',
    scope,
    files: createSwarmFiles(engine, registry, workshop),
    postgres: createSwarmPostgres(engine, guard, registry),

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
      halt: (name, graceSeconds) => haltService(engine, name, graceSeconds),

      async start(spec) {
        const { image, taskFor, nodes, home } = await place(spec, spec.service.start, 'instance');
        const { port } = taskFor();
        if (!(await otherNode(home))) await workshop.files.prepareVolumes(spec.projectId, image, spec.kept);
        const nodeId = home ?? (await nodeForFiles(engine, spec, nodes));
        await services.stop(spec.name, 0);
        await workshop.networks.join(spec, (overlay) => {
          const { template } = taskFor(overlay);
          return createService(engine, {
            Name: engineNameOf(engine, spec),
            Labels: instanceLabelsOf(engine, spec, port),
            Mode: { Replicated: { Replicas: home ? 1 : (spec.service.replicas ?? 1) } },
            TaskTemplate: {
              ...template,
              ContainerSpec: { ...template.ContainerSpec, Labels: instanceLabelsOf(engine, spec, port) },
              // Needed to move tasks off a lost node. The delay lets the orchestrator see a crash, and apply its back-off.
              RestartPolicy: { Condition: 'any', Delay: 5 * SECOND },
              Placement: { Constraints: [ON_GUARDED_NODE, ...(nodeId ? [`node.id==${nodeId}`] : [])] },
            },
            EndpointSpec: {
              Mode: 'dnsrr',
              Ports: port ? [{ Protocol: 'tcp', TargetPort: port, PublishMode: 'host' }] : [],
            },
          });
        });
      },

      async run(execution, command) {
        const { taskFor, home } = await place(execution, command, 'run');
        const nodeId = await otherNode(home);
        if (!nodeId) return workshop.run(execution, command);
        const templateFor = (overlay?: string) => taskFor(overlay).template;
        return runOnOtherNode(engine, workshop.networks, execution, { nodeId, templateFor });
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

    copying: createSwarmCopying(engine),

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
