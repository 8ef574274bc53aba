import { setTimeout as delay } from 'node:timers/promises';
import { type Engine, ignoring } from '../docker/engine.js';
import type { Workshop } from '../docker/workshop.js';
import type { KeptFiles, Transfer, Workdir } from '../files/kept-files.js';
import type { InstanceSpec } from '../runtime.js';
import { findInstance, listTasks, ownNodeId, type SwarmNode, takesTasks } from './cluster.js';
import type { Registry } from './registry.js';
import { nodeAway } from './remote-run.js';
import { homeOf } from './volume-homes.js';

/** No node has this id. Scaling to nothing would end the tasks too, but Swarm would then remove their containers. */
const NOWHERE = 'node.id==halted';

/** Swarm has no way to read a container on another node, so a service with one copy runs on the server's own. */
export async function nodeForFiles(engine: Engine, { service }: InstanceSpec, nodes: SwarmNode[]) {
  const own = await ownNodeId(engine);
  return (service.replicas ?? 1) === 1 && nodes.some((node) => node.ID === own && takesTasks(node)) ? own : undefined;
}

/** Oldest first. There are several if Swarm has restarted a task. */
async function containersOf({ docker }: Engine, serviceId: string) {
  const filters = { label: [`com.docker.swarm.service.id=${serviceId}`] };
  const listed = await docker.listContainers({ all: true, filters });
  return listed.toSorted((a, b) => a.Created - b.Created).map(({ Id }) => docker.getContainer(Id));
}

/** Ends an instance's tasks on this node, and leaves their containers. */
export async function haltService(engine: Engine, name: string, graceSeconds: number): Promise<void> {
  let service = await findInstance(engine, name);
  if (!service || (await containersOf(engine, service.ID)).length === 0) return;
  const { ID } = service;
  for (
    let tries = 1;
    service && !JSON.stringify(service.Spec.TaskTemplate).includes(`"Constraints":["${NOWHERE}"]`);
    tries++
  ) {
    const _body = {
      ...service.Spec,
      TaskTemplate: { ...service.Spec.TaskTemplate, Placement: { Constraints: [NOWHERE] } },
    };
    // Another halt may have changed its version meanwhile.
    await engine.docker
      .getService(ID)
      .update({ _query: { version: service.Version.Index }, _body })
      .catch((error) => (tries < 5 ? ignoring(404, 500)(error) : Promise.reject(error)));
    service = await findInstance(engine, name);
  }
  // Swarm sends the SIGTERM. A shorter grace than the service's own is kept here.
  const deadline = performance.now() + Math.max(graceSeconds, 1) * 1000;
  const filters = { label: [`com.docker.swarm.service.id=${ID}`] };
  for (;;) {
    const running = await engine.docker.listContainers({ filters });
    if (running.length === 0) return;
    for (const { Id } of performance.now() > deadline ? running : [])
      await engine.docker.getContainer(Id).kill().catch(ignoring(404, 409));
    await delay(50);
  }
}

export function createSwarmFiles(engine: Engine, registry: Registry, { files }: Workshop): KeptFiles {
  async function otherHome(projectId: string, transfers: Transfer[]): Promise<string | undefined> {
    const home = await homeOf(
      engine,
      projectId,
      transfers.map(({ kept }) => kept),
    );
    return home === (await ownNodeId(engine)) ? undefined : home;
  }

  const settling = (projectId: string, workdir: Workdir): Workdir => ({
    ...workdir,
    async transfer(transfers, seeds) {
      const nodeId = await otherHome(projectId, transfers);
      if (nodeId) throw nodeAway(nodeId);
      return workdir.transfer(transfers, seeds);
    },
  });

  return {
    layoutOf: (artifact, start) => registry.fetch(artifact).then(() => files.layoutOf(artifact, start)),

    async seed(origin, transfers, seeds) {
      if (await otherHome(origin.projectId, transfers))
        return { seeds, outranked: [], setAside: [], merged: [], split: [] };
      return files.seed(origin, transfers, seeds);
    },

    async workdirsOf(instance) {
      const service = await findInstance(engine, instance.name);
      if (!service) return [];
      const containers = await containersOf(engine, service.ID);
      const tasks = containers.length > 0 ? [] : await listTasks(engine, { service: [service.ID] });
      if (tasks.some(({ Status }) => Status.ContainerStatus?.ContainerID)) return undefined;
      return (await files.workdirsIn(instance, containers)).map((workdir) => settling(instance.projectId, workdir));
    },
  };
}
